// The sketch: 1,024 bits derived from a palm code, which tolerate a few pixels of misplacement.
//
// A feature says how much one orientation stands out along a short stroke. A sketch holds the signs
// of the features at fixed sites. Stored galleries depend on every number in sketch.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "matching/code.hpp"

namespace palmcore {

inline constexpr int kQuadrants = 4, kQuadrantBits = 256;
inline constexpr int kSketchBits = kQuadrants * kQuadrantBits, kSketchBytes = kSketchBits / 8;

// On the coarse grid; zero where there is nothing to see.
struct Features {
  std::int16_t values[kOrientations][kCoarseSide][kCoarseSide];
};

struct Site {
  int orientation, y, x;
};

// Quadrant by quadrant: top left, top right, bottom left, bottom right.
const std::array<Site, kSketchBits>& sketch_sites();

// Any bytes are a valid packed code.
void extract_features(const std::uint8_t* packed_code, Features& features);

// Writes kSketchBytes for each code, lowest bit first.
void make_sketches(std::span<const std::uint8_t* const> packed_codes, std::uint8_t* sketches);

}  // namespace palmcore
