// Similarities of packed codes. They are symmetric, and alike on every instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "matching/proof.hpp"

namespace palmcore {

using Codes = std::span<const PalmCode>;

// Fills `out`, a row for each of `rows`. The same codes on both sides cost half. A pair in doubt
// has no similarity, and gets NaN. Without `proven` it keeps what it claims.
void similarities(Codes rows, Codes columns, float* out, bool proven = true);

struct Explanation {
  bool first_moves;  // Which code the alignment moves onto the other.
  Alignment alignment;
  std::int8_t agreement[kFineCells];  // Of each cell of the code that moves.
};

Explanation explain(PalmCode first, PalmCode second);

// At least one of the two must have strokes.
Evidence evidence(PalmCode first, PalmCode second);

}  // namespace palmcore
