// An input matrix of any supported type and strides, read block by block as (x - offset) * scale.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/view.hpp"

namespace palmcore::dense {

enum class Element { uint8, float32, float64 };

template <class T>
constexpr Element kElement = sizeof(T) == 1   ? Element::uint8
                             : sizeof(T) == 4 ? Element::float32
                                              : Element::float64;

constexpr std::size_t element_size(Element element) {
  return element == Element::uint8 ? 1 : element == Element::float32 ? 4 : 8;
}

// T is the type that is computed in. Kernels may read the fields but must not call the methods.
template <class T>
struct Source {
  const void* data;
  Element element;
  std::size_t rows, cols;
  std::ptrdiff_t row_stride, col_stride;
  const T* offset = nullptr;  // One value a column, or one a row if `by_row`. Null is no offset.
  const T* scale = nullptr;   // Likewise.
  bool by_row = false;

  template <class In>
  static Source of(MatrixView<In> view) {
    return {view.data, kElement<In>, view.rows, view.cols, view.row_stride, view.col_stride};
  }

  Source adjusted(const T* new_offset, const T* new_scale = nullptr) const {
    return {data, element, rows, cols, row_stride, col_stride, new_offset, new_scale};
  }

  Source transposed() const {
    return {data, element, cols, rows, col_stride, row_stride, offset, scale, !by_row};
  }

  Source block(std::size_t row, std::size_t height, std::size_t col, std::size_t width) const {
    const std::ptrdiff_t size = element_size(element);
    Source part = *this;
    part.data = static_cast<const char*>(data) +
                (std::ptrdiff_t(row) * row_stride + std::ptrdiff_t(col) * col_stride) * size;
    part.rows = height;
    part.cols = width;
    if (offset) part.offset += by_row ? row : col;
    if (scale) part.scale += by_row ? row : col;
    return part;
  }

  Source row_range(std::size_t row, std::size_t height) const {
    return block(row, height, 0, cols);
  }

  bool usable_in_place() const {
    return element == kElement<T> && col_stride == 1 && !offset && !scale;
  }
};

// Thrown when a result is NaN or infinite. The caller knows the arguments and can name the cause.
struct NotFinite {};

}  // namespace palmcore::dense
