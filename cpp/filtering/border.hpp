// Copies part of an image, reflecting it where the part lies outside.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "base/view.hpp"

namespace palmcore {

// NumPy's "reflect": the edge pixel is not repeated.
inline std::size_t reflect(std::ptrdiff_t index, std::ptrdiff_t size) {
  if (size == 1) return 0;
  while (index < 0 || index >= size) index = index < 0 ? -index : 2 * (size - 1) - index;
  return index;
}

// Fills `out` (rows x cols, contiguous) with the part whose top left pixel is (top, left).
template <class Pixel, class Out>
void copy_reflected(MatrixView<const Pixel> image, std::ptrdiff_t top, std::ptrdiff_t left,
                    int rows, int cols, Out* __restrict out) {
  const std::ptrdiff_t width = image.cols;
  const int begin = int(std::clamp<std::ptrdiff_t>(-left, 0, cols));
  const int end = int(std::clamp<std::ptrdiff_t>(width - left, begin, cols));
  // The border is nearly always one mirror image of the columns beside it.
  const bool mirrors_once = begin < width && cols - end < width;
  for (int row = 0; row < rows; ++row, out += cols) {
    const Pixel* __restrict in = &image(reflect(top + row, image.rows), 0);
    const auto copy_row = [&](auto step) {
      for (int col = 0; col < begin; ++col) out[col] = in[(-left - col) * step];
      for (int col = begin; col < end; ++col) out[col] = in[(left + col) * step];
      for (int col = end; col < cols; ++col) out[col] = in[(2 * (width - 1) - left - col) * step];
    };
    if (mirrors_once && image.col_stride == 1) {
      copy_row(std::integral_constant<int, 1>{});
    } else if (mirrors_once) {
      copy_row(image.col_stride);
    } else {
      for (int col = 0; col < cols; ++col) {
        out[col] = in[std::ptrdiff_t(reflect(left + col, width)) * image.col_stride];
      }
    }
  }
}

}  // namespace palmcore
