// A palm crop to a packed code, with the measures that the quality gate judges.
#pragma once

#include <cstdint>

#include "matching/masking.hpp"
#include "matching/strokes.hpp"

namespace palmcore {

struct Quality {
  Coverage coverage;
  // The rest are means over the usable cells.
  float
      coarse_to_fine;   // Response sizes: 1 for white noise, about 2.5 for skin, more when blurred.
  float fine_to_grain;  // 1 for white noise.
  float unevenness;  // Mean deviation of the local response size, over its mean. Creases raise it.
  // The mean square of the steps between pixels, over what even ones would give. Blocks raise it.
  float steepness;
  float repetition;  // The code's similarity to itself, 18 to 32 pixels away.
  float drift;  // The mean of that similarity, where `repetition` is its most. Lines that share a
  // direction raise it.
  float smoothness;  // How far neighbouring cells repeat each other: 1 or more.
};

// `crop` and `mask` are 128 x 128 and contiguous. Writes kFullCodeBytes, with zeros for the side,
// quality and place.
Quality encode(const std::uint8_t* crop, const std::uint8_t* mask, std::uint8_t* bytes);

}  // namespace palmcore
