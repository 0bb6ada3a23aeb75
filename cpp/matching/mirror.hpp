// The code of a crop flipped left to right, made from the code alone.
#pragma once

#include <cstdint>

namespace palmcore {

// Both are packed codes.
void mirror(const std::uint8_t* bytes, std::uint8_t* out);

}  // namespace palmcore
