// Separable linear transforms of images.
#pragma once

#include <functional>

#include "dense/source.hpp"

namespace palmcore::dense {

// out[i] = left * image(i) * right^T, contiguous, for `count` images of one size. `standardize`
// first gives each image zero mean and unit variance, or zeros if it is flat. Runs of zeros in the
// operators, whose rows must be contiguous, cost nothing. Throws NotFinite.
template <class T>
void separable_transform(std::size_t count, const std::function<Source<T>(std::size_t)>& image,
                         MatrixView<const T> left, MatrixView<const T> right, bool standardize,
                         T* out);

}  // namespace palmcore::dense
