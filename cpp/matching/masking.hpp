// Which cells of a crop show skin texture. The others would agree between different palms.
#pragma once

#include <cstdint>

#include "matching/survey.hpp"

namespace palmcore {

// Shares of the crop. What they leave over is off the palm or beside a border.
struct Coverage {
  float usable;
  float white, black, flat;  // Cells without texture, by their brightness.
};

struct Masking {
  std::uint8_t usable[kCoarseCells];        // 255 or 0.
  std::int32_t local_energy[kCoarseCells];  // Fine energy summed over 3 x 3 cells.
  Coverage coverage;
};

Masking find_usable_cells(const Survey& survey);

}  // namespace palmcore
