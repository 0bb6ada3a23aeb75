// Similarities of packed codes. They are symmetric, and alike on every instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "matching/alignment.hpp"

namespace palmcore {

using Codes = std::span<const std::uint8_t* const>;

// Fills `out`, a row for each of `rows`. The same codes on both sides cost half. A pair in doubt
// has no similarity, and gets NaN.
void similarities(Codes rows, Codes columns, float* out);

struct Explanation {
  bool first_moves;  // Which code the alignment moves onto the other.
  Alignment alignment;
  std::int8_t agreement[kFineCells];  // Of each cell of the code that moves.
};

Explanation explain(const std::uint8_t* first, const std::uint8_t* second);

}  // namespace palmcore
