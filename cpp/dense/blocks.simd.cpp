#include "dense/blocks.hpp"

#include <utility>

#include "dense/lanes.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using dense::Element;
using dense::Source;

// `step` is a compile-time 1 for contiguous rows, so that these loops vectorise.
template <class In, class T, class Step>
PALMCORE_INLINE void load_row(const In* __restrict from, Step step, const Source<T>& source,
                              size_t row, T* __restrict to) {
  const std::ptrdiff_t count = source.cols;
  const T *offset = source.offset, *scale = source.scale;
  if (source.by_row || (!offset && !scale)) {
    const T shift = offset ? offset[row] : 0, factor = scale ? scale[row] : 1;
    for (std::ptrdiff_t j = 0; j < count; ++j) to[j] = (T(from[j * step]) - shift) * factor;
  } else if (!scale) {
    for (std::ptrdiff_t j = 0; j < count; ++j) to[j] = T(from[j * step]) - offset[j];
  } else if (!offset) {
    for (std::ptrdiff_t j = 0; j < count; ++j) to[j] = T(from[j * step]) * scale[j];
  } else {
    for (std::ptrdiff_t j = 0; j < count; ++j) to[j] = (T(from[j * step]) - offset[j]) * scale[j];
  }
}

struct One {
  PALMCORE_INLINE operator std::ptrdiff_t() const { return 1; }
};

template <class In, class T>
void load_as(const Source<T>& source, T* to, size_t stride) {
  for (size_t row = 0; row < source.rows; ++row) {
    const In* from = static_cast<const In*>(source.data) + std::ptrdiff_t(row) * source.row_stride;
    if (source.col_stride == 1) {
      load_row(from, One{}, source, row, to + row * stride);
    } else {
      load_row(from, source.col_stride, source, row, to + row * stride);
    }
  }
}

template <class T>
void load_source(const Source<T>& source, T* to, size_t stride) {
  if (source.element == Element::uint8) return load_as<std::uint8_t>(source, to, stride);
  if (source.element == Element::float32) return load_as<float>(source, to, stride);
  load_as<double>(source, to, stride);
}

// Cuts a and b into pairs of blocks of `Block` lanes, and takes block `Which` of each pair from
// both.
template <class T, int Block, int Which, int... Lane>
PALMCORE_INLINE Vec<T> pick_blocks(Vec<T> a, Vec<T> b, std::integer_sequence<int, Lane...>) {
#if defined(__clang__)
  return __builtin_shufflevector(
      a, b, (Lane + Which * Block + Lane / Block % 2 * (kLanes<T> - Block))...);
#else
  return __builtin_shuffle(
      a, b, Mask<T>{(Lane + Which * Block + Lane / Block % 2 * (kLanes<T> - Block))...});
#endif
}

// Swaps ever smaller blocks across the diagonal. Only the largest cross the halves of a vector,
// which AVX2 does slowly.
template <class T, int Block = kLanes<T> / 2>
PALMCORE_INLINE void swap_blocks(Vec<T>* square) {
  constexpr std::make_integer_sequence<int, kLanes<T>> kOrder;
#pragma GCC unroll 16
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i & Block) continue;
    const Vec<T> a = square[i], b = square[i + Block];
    square[i] = pick_blocks<T, Block, 0>(a, b, kOrder);
    square[i + Block] = pick_blocks<T, Block, 1>(a, b, kOrder);
  }
  if constexpr (Block > 1) swap_blocks<T, Block / 2>(square);
}

template <class T>
PALMCORE_INLINE void transpose_square(const T* from, std::ptrdiff_t from_stride, size_t rows,
                                      size_t cols, T* to, size_t stride) {
  constexpr int kSide = kLanes<T>;
  Vec<T> square[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) {
    square[i] = size_t(i) < rows ? load_first(from + i * from_stride, cols) : Vec<T>{};
  }
  swap_blocks<T>(square);
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) {
    if (size_t(i) < cols) store_first(to + i * stride, square[i], rows);
  }
}

template <class T>
void transpose(MatrixView<const T> from, T* to, size_t stride) {
  for_vectors<T>(from.cols, [&](size_t col, size_t cols) PALMCORE_LAMBDA {
    for_vectors<T>(from.rows, [&](size_t row, size_t rows) PALMCORE_LAMBDA {
      transpose_square(&from(row, col), from.row_stride, rows, cols, to + col * stride + row,
                       stride);
    });
  });
}

template <class T>
T sum_of_squares(const T* values, size_t count) {
  return sum_terms<T>(count, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    const auto vector = load_first(values + at, lanes);
    return vector * vector;
  });
}

template <class T>
T sum(const T* values, size_t count) {
  return sum_terms<T>(count, [&](size_t at, size_t lanes)
                                 PALMCORE_LAMBDA { return load_first(values + at, lanes); });
}

template <class T>
bool all_finite(const T* values, size_t count) {
  return 0 == sum_terms<T>(count, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
           return load_first(values + at, lanes) * T(0);
         });
}

template <class T>
double add_up(const T* values, size_t count) {
  return sum_terms<double>(count, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    return load_widened<double>(values + at, lanes);
  });
}

template <class T>
void add_both_ways(const T* rows, size_t stride, size_t cols, double* sums, double* totals) {
  Vec<double> across[dense::kSummedRows] = {};
  for_vectors<double>(cols, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    Vec<double> down{};
#pragma GCC unroll 8
    for (size_t i = 0; i < dense::kSummedRows; ++i) {
      const auto vector = load_widened<double>(rows + i * stride + at, lanes);
      across[i] += vector;
      down += vector;
    }
    store_first(totals + at, load_first(totals + at, lanes) + down, lanes);
  });
  for (size_t i = 0; i < dense::kSummedRows; ++i) sums[i] = sum_lanes<double>(across[i]);
}

template <class T>
void subtract(T* values, size_t count, T first, const T* each) {
  for_vectors<T>(count, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    const auto amount = first + load_first(each + at, lanes);
    store_first(values + at, load_first(values + at, lanes) - amount, lanes);
  });
}

void add_moments(MatrixView<const double> block, const double* origin, double* sums,
                 double* squares) {
  for_vectors<double>(block.cols, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    const auto start = load_first(origin + at, lanes);
    Vec<double> total{}, total_square{};
    for (size_t row = 0; row < block.rows; ++row) {
      const auto gap = load_first(&block(row, at), lanes) - start;
      total += gap;
      total_square += gap * gap;
    }
    store_first(sums + at, load_first(sums + at, lanes) + total, lanes);
    store_first(squares + at, load_first(squares + at, lanes) + total_square, lanes);
  });
}

template <class T>
constexpr dense::BlockKernels<T> kKernels = {load_source<T>,   transpose<T>,  sum_of_squares<T>,
                                             sum<T>,           all_finite<T>, add_up<T>,
                                             add_both_ways<T>, subtract<T>};

}  // namespace

const dense::BlockTable block_kernels = {kKernels<float>, kKernels<double>, add_moments};

}  // namespace palmcore::PALMCORE_ISA
