// The code of a crop flipped left to right, made from the code alone.
#pragma once

#include <cstdint>

#include "matching/strokes.hpp"

namespace palmcore {

// Both are packed codes.
void mirror(PalmCode palm, std::uint8_t* out);

}  // namespace palmcore
