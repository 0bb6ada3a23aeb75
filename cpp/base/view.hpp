// Non-owning views of arrays. `const T` marks a view as read-only.
#pragma once

#include <cstddef>

namespace palmcore {

// Strides count elements and may be zero or negative.
template <class T>
struct MatrixView {
  T* data;
  std::size_t rows, cols;
  std::ptrdiff_t row_stride, col_stride;

  // Always inlined, which makes it safe to call from *.simd.cpp files.
  __attribute__((always_inline)) T& operator()(std::size_t row, std::size_t col) const {
    return data[std::ptrdiff_t(row) * row_stride + std::ptrdiff_t(col) * col_stride];
  }
};

template <class T>
MatrixView<T> contiguous_view(T* data, std::size_t rows, std::size_t cols) {
  return {data, rows, cols, std::ptrdiff_t(cols), 1};
}

// A batch of equally sized images.
template <class T>
struct StackView {
  MatrixView<T> first;
  std::size_t count;
  std::ptrdiff_t stride;

  MatrixView<T> operator[](std::size_t index) const {
    MatrixView<T> image = first;
    image.data += std::ptrdiff_t(index) * stride;
    return image;
  }
};

}  // namespace palmcore
