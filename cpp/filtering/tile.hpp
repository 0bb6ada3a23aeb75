// The piece of an orientation map that one task makes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace palmcore {

inline constexpr std::uint8_t kUndecided = 255;

// A part of an image with its border. Rows are a multiple of 4 and columns of 32.
struct OrientationTile {
  std::ptrdiff_t stride;  // Of the pixels.
  int rows, cols;
  void* scratch;
  std::uint8_t* indices;  // rows x cols
  // The image's first and last rows and columns, counted from the tile's first pixel. The border is
  // reflected about them, so there the angles t and pi - t tie exactly. Negative if the tile lacks
  // them.
  int top, bottom, left, right;
};

}  // namespace palmcore
