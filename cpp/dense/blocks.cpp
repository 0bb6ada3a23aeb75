#include "dense/blocks.hpp"

#include <algorithm>
#include <cstdlib>

namespace palmcore::dense {

template <class T>
void load(const Source<T>& from, T* to, std::size_t stride) {
  const auto& kernels = kernels_for<T>(active_block_kernels());
  if (from.rows < 4 || std::abs(from.col_stride) <= std::abs(from.row_stride)) {
    return kernels.load(from, to, {stride, from.cols, 0});
  }
  // Columns are the contiguous direction: read along them, and turn each piece in the cache.
  constexpr std::size_t kWidth = 16, kHeight = 256;
  alignas(64) T piece[kWidth * kHeight];
  for (std::size_t col = 0; col < from.cols; col += kWidth) {
    for (std::size_t row = 0; row < from.rows; row += kHeight) {
      const auto part = from.block(row, std::min(kHeight, from.rows - row), col,
                                   std::min(kWidth, from.cols - col));
      kernels.transpose(in_rows(part.transposed(), piece), to + row * stride + col, stride);
    }
  }
}

template <class T>
MatrixView<const T> in_rows(const Source<T>& from, T* scratch) {
  if (from.usable_in_place()) {
    return {static_cast<const T*>(from.data), from.rows, from.cols, from.row_stride, 1};
  }
  load(from, scratch, from.cols);
  return contiguous_view<const T>(scratch, from.rows, from.cols);
}

template void load(const Source<float>&, float*, std::size_t);
template void load(const Source<double>&, double*, std::size_t);
template MatrixView<const float> in_rows(const Source<float>&, float*);
template MatrixView<const double> in_rows(const Source<double>&, double*);

}  // namespace palmcore::dense
