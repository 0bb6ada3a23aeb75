// Inner products between the rows of two matrices.
#pragma once

#include <functional>

#include "dense/multiply.hpp"
#include "dense/source.hpp"

namespace palmcore::dense {

enum class Part { whole, lower_triangle };

// Up to this many rows, rearranging the other matrix for the product kernel costs more than it
// saves.
inline constexpr std::size_t kFewRows = 3;

// Gets each finished run of a result's row while it is in the cache, on any thread.
template <class T>
using Finish = std::function<void(T* values, std::size_t row, std::size_t col, std::size_t count)>;

// Writes the rows of `from` as columns, in rows that are `stride` apart.
template <class Word>
void transpose_words(MatrixView<const Word> from, Word* to, std::size_t stride);

// out = a * b^T, contiguous. With Part::lower_triangle, entries above the diagonal are undefined.
// `special` replaces the usual kernel, and gets the depth in slabs that start at multiples of 48.
template <class T>
void inner_products(const Source<T>& a, const Source<T>& b, Part part, T* out,
                    const Finish<T>& finish, const MultiplyKernels<T>* special = nullptr);

// Calls sums(row of a, some rows of b, their place in `out`) for every row of a short matrix `a`.
template <class T>
void row_by_row(const Source<T>& a, const Source<T>& b, T* out, const Finish<T>& finish,
                const std::function<void(const T*, MatrixView<const T>, T*)>& sums);

// A Finish that throws NotFinite.
template <class T>
void require_finite(T* values, std::size_t row, std::size_t col, std::size_t count);

}  // namespace palmcore::dense
