#include "dense/blocks.hpp"

#include <utility>

#include "dense/lanes.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using dense::Element;
using dense::Source;

template <class T, class In>
PALMCORE_INLINE Vec<T> load_converted(const In* from) {
  if constexpr (sizeof(In) == 1) {
    return __builtin_convertvector(load_bytes<T>(from), Vec<T>);
  } else if constexpr (sizeof(In) <= sizeof(T)) {
    return load_widened<T>(from, kLanes<T>);
  } else {
    Vec<In, 2 * kVectorBytes> wide;
    __builtin_memcpy(&wide, from, sizeof wide);
    return __builtin_convertvector(wide, Vec<T>);
  }
}

template <class In, class T>
void load_as(const Source<T> source, T* to, const dense::Layout layout) {
  constexpr std::ptrdiff_t kRowsAhead = 4;
  const T* const offsets = source.by_row ? nullptr : source.offset;
  const T* const scales = source.by_row ? nullptr : source.scale;
  const std::ptrdiff_t step = source.col_stride;
  for (size_t row = 0; row < source.rows; ++row) {
    const In* from = static_cast<const In*>(source.data) + std::ptrdiff_t(row) * source.row_stride;
    const T offset = source.by_row && source.offset ? source.offset[row] : 0;
    const T scale = source.by_row && source.scale ? source.scale[row] : 1;
    if (step == 1 && source.row_stride > std::ptrdiff_t(source.cols)) {
      // The hardware does not foresee short runs that lie far apart.
      for (size_t col = 0; col < min(source.cols, 2048 / sizeof(In)); col += 64 / sizeof(In)) {
        prefetch(from, kRowsAhead * source.row_stride + col);
      }
    }
    T* panel = to + row * layout.row_stride;
    for (size_t col = 0; col < source.cols; panel += layout.panel_stride) {
      const size_t end = min(col + layout.panel_width, source.cols);
      T* out = panel;
      for (; step == 1 && col + kLanes<T> <= end; col += kLanes<T>, out += kLanes<T>) {
        const Vec<T> values = load_converted<T>(from + col);
        store(out, (values - (offsets ? load(offsets + col) : splat(offset))) *
                       (scales ? load(scales + col) : splat(scale)));
      }
      for (; col < end; ++col) {
        *out++ = (T(from[std::ptrdiff_t(col) * step]) - (offsets ? offsets[col] : offset)) *
                 (scales ? scales[col] : scale);
      }
    }
  }
}

template <class T>
void load_source(const Source<T>& source, T* to, dense::Layout layout) {
  if (source.element == Element::uint8) return load_as<std::uint8_t>(source, to, layout);
  if (source.element == Element::float32) return load_as<float>(source, to, layout);
  load_as<double>(source, to, layout);
}

// Cuts a and b into pairs of blocks of `Block` lanes, and takes block `Which` of each pair from
// both.
template <class T, int Block, int Which, int... Lane>
PALMCORE_INLINE Vec<T> pick_blocks(Vec<T> a, Vec<T> b, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(
      a, b, (Lane + Which * Block + Lane / Block % 2 * (kLanes<T> - Block))...);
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
