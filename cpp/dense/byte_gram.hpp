// The Gram matrix of 8-bit rows, by integer products: exact, and four times as fast as float's.
#pragma once

#include <cstdint>

#include "base/view.hpp"

namespace palmcore::dense {

// Whether this processor has the instruction, and the rows are laid out for it.
bool suits_byte_gram(MatrixView<const std::uint8_t> rows);

// out = (rows - origin) * (rows - origin)^T, contiguous. Refuses rows that do not suit it.
void byte_gram(MatrixView<const std::uint8_t> rows, const float* origin, float* out);

}  // namespace palmcore::dense
