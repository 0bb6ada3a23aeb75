// Separable linear transforms of images.
#pragma once

#include <functional>

#include "dense/source.hpp"

namespace palmcore::dense {

// For magnitudes, each operator is complex and stacks its real rows over its imaginary rows.
// Mirrored magnitudes are those, followed by the ones that the right operator's conjugate gives.
enum class SeparableResult { products, magnitudes, mirrored_magnitudes };

inline std::size_t separable_result_size(std::size_t rows, std::size_t cols,
                                         SeparableResult result) {
  if (result == SeparableResult::products) return rows * cols;
  return rows / 2 * (cols / 2) * (result == SeparableResult::magnitudes ? 1 : 2);
}

// out[i] = left * image(i) * right^T, contiguous, for `count` images of one size. `standardize`
// first gives each image zero mean and unit variance, or zeros if it is flat. The operators' rows
// must be contiguous. Throws NotFinite.
template <class T>
void separable_transform(std::size_t count, const std::function<Source<T>(std::size_t)>& image,
                         MatrixView<const T> left, MatrixView<const T> right, bool standardize,
                         SeparableResult result, T* out);

}  // namespace palmcore::dense
