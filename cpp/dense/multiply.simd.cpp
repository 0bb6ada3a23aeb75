#include "dense/multiply.hpp"

#include "dense/lanes.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using dense::kRowGroup;
using dense::Pair;
using dense::Panels;
using dense::Quad;

template <bool Folded>
constexpr int kPanelVectors = kVectorRegisters / (Folded ? 16 : 8);

template <class V>
PALMCORE_INLINE V multiply_add(V a, V b, V sum) {
  return a * b + sum;
}

PALMCORE_INLINE Vec<Pair> multiply_add(Vec<Pair> a, Vec<Pair> b, Vec<Pair> sum) {
  return multiply_add_pairs(a, b, sum);
}

#if defined(__AVX512VNNI__)
PALMCORE_INLINE Vec<Quad> multiply_add(Vec<Quad> a, Vec<Quad> b, Vec<Quad> sum) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}
#endif

template <class T, class Out>
struct Tile {
  const T* left;
  std::ptrdiff_t left_stride;
  const T* right;
  size_t right_stride, depth, rows, cols;
  Out* out;
  size_t stride;
  bool add;
  bool fetch_ahead;  // The next rows of a long left factor, which would stall a narrow product.
};

// Keeps Rows x Vectors sums in registers for the whole depth.
template <bool Folded, int Rows, int Vectors, class T, class Out>
__attribute__((noinline)) void multiply_tile(const Tile<T, Out>& tile) {
  const int rows = Rows == 4 ? int(tile.rows) : Rows;
  const auto left_row = [&](int i) PALMCORE_LAMBDA {
    return tile.left + min(i, rows - 1) * tile.left_stride;
  };
  Vec<T> sums[Rows][Vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      sums[i][v] = Vec<T>{};
      __builtin_prefetch(tile.out + min(i, rows - 1) * tile.stride + v * kLanes<T>, 1);
    }
  }
  const T* right = tile.right;
  const auto step = [&](size_t k) PALMCORE_LAMBDA {
    Vec<T> row[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) row[v] = load(right + v * kLanes<T>);
    right += tile.right_stride;
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      T value;  // Copied because pairs and quads are written as narrower integers.
      __builtin_memcpy(&value, left_row(i) + k, sizeof value);
      const auto factor = splat(value);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[i][v] = multiply_add(factor, row[v], sums[i][v]);
    }
  };
  size_t k = 0;
  if constexpr (Folded) {
    for (; k + 3 <= tile.depth; k += 3) {
      Vec<T> first[Vectors], second[Vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        first[v] = load(right + v * kLanes<T>);
        second[v] = load(right + tile.right_stride + v * kLanes<T>);
      }
      right += 2 * tile.right_stride;
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) {
        const T* pair = left_row(i) + k;
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v)
          sums[i][v] += (pair[0] + second[v]) * (pair[1] + first[v]);
      }
      step(k + 2);
    }
  } else if (Rows == kRowGroup && tile.fetch_ahead) {
    constexpr size_t kLine = 64 / sizeof(T);
    for (; k + kLine <= tile.depth; k += kLine) {
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) prefetch(tile.left, (Rows + i) * tile.left_stride + k);
#pragma GCC unroll 2
      for (size_t j = 0; j < kLine; ++j) step(k + j);
    }
  }
#pragma GCC unroll 2
  for (; k < tile.depth; ++k) step(k);
  Out* const out = tile.out;
  const size_t stride = tile.stride;
  const bool add = tile.add;
  const size_t last = tile.cols - (Vectors - 1) * kLanes<T>;
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    if (i == rows) break;
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      Out* to = out + i * stride + v * kLanes<T>;
      const size_t lanes = v + 1 < Vectors ? kLanes<T> : last;
      const auto sum = __builtin_convertvector(sums[i][v], Vec<Out>);
      store_first(to, add ? sum + load_first(to, lanes) : sum, lanes);
    }
  }
}

// Two and three rows take the tile for four, since each further height lengthens the build.
template <bool Folded, int Vectors, class T, class Out>
PALMCORE_INLINE void multiply_narrowest(const Tile<T, Out>& tile) {
  if constexpr (Vectors > 1) {
    if (tile.cols <= (Vectors - 1) * kLanes<T>)
      return multiply_narrowest<Folded, Vectors - 1>(tile);
  }
  if (tile.rows == kRowGroup) return multiply_tile<Folded, kRowGroup, Vectors>(tile);
  if (tile.rows > 1) return multiply_tile<Folded, 4, Vectors>(tile);
  multiply_tile<Folded, 1, Vectors>(tile);
}

template <bool Folded, class T, class Out>
void multiply(MatrixView<const T> left, Panels<T> right, Out* out, size_t stride, bool add) {
  constexpr size_t kWidth = kPanelVectors<Folded> * kLanes<T>;
  for (size_t row = 0, rows; row < left.rows; row += rows) {
    rows = left.rows - row >= kRowGroup ? kRowGroup : min<size_t>(left.rows - row, 4);
    for (size_t col = 0; col < right.cols; col += kWidth) {
      const Tile<T, Out> tile{&left(row, 0),
                              left.row_stride,
                              right.data + col / kWidth * right.panel_stride,
                              right.row_stride,
                              left.cols,
                              rows,
                              min(kWidth, right.cols - col),
                              out + row * stride + col,
                              stride,
                              add,
                              col == 0 && left.cols >= 192};
      multiply_narrowest<Folded, kPanelVectors<Folded>>(tile);
    }
  }
}

// out[i] = the sum of term(others[i], start, lanes). Four rows share the term's other loads.
template <class T, class Term>
PALMCORE_INLINE void sum_with_each(MatrixView<const T> others, T* out, Term term) {
  size_t i = 0;
  for (; i + 4 <= others.rows; i += 4) {
    const T* first = &others(i, 0);
    Vec<T> sums[4] = {};
    for_vectors<T>(others.cols, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
#pragma GCC unroll 4
      for (int r = 0; r < 4; ++r) sums[r] += term(first + r * others.row_stride, at, lanes);
    });
#pragma GCC unroll 4
    for (int r = 0; r < 4; ++r) out[i + r] = sum_lanes<T>(sums[r]);
  }
  for (; i < others.rows; ++i) {
    Vec<T> sum{};  // One chain as above, so that equal rows get equal sums wherever they stand.
    for_vectors<T>(others.cols, [&](size_t at, size_t lanes)
                                    PALMCORE_LAMBDA { sum += term(&others(i, 0), at, lanes); });
    out[i] = sum_lanes<T>(sum);
  }
}

template <class T>
void dots(const T* row, MatrixView<const T> others, T* out) {
  sum_with_each(others, out, [&](const T* other, size_t at, size_t lanes) PALMCORE_LAMBDA {
    return load_first(row + at, lanes) * load_first(other + at, lanes);
  });
}

template <class T>
void distances(const T* row, MatrixView<const T> others, const T* weights, T* out) {
  const auto run = [&](auto weigh) PALMCORE_LAMBDA {
    sum_with_each(others, out, [&](const T* other, size_t at, size_t lanes) PALMCORE_LAMBDA {
      const auto gap =
          weigh(load_first(row + at, lanes) - load_first(other + at, lanes), at, lanes);
      return gap * gap;
    });
  };
  if (!weights) return run([](Vec<T> gap, size_t, size_t) PALMCORE_LAMBDA { return gap; });
  run([&](Vec<T> gap, size_t at, size_t lanes)
          PALMCORE_LAMBDA { return gap * load_first(weights + at, lanes); });
}

template <class T, class Out = T, bool Folded = false>
constexpr dense::MultiplyKernels<T, Out> kMultiply = {kLanes<T>, kPanelVectors<Folded> * kLanes<T>,
                                                      multiply<Folded, T, Out>};

template <class T>
constexpr dense::FloatKernels<T> kFloatKernels = {kMultiply<T>, &kMultiply<T, T, true>, dots<T>,
                                                  distances<T>};

}  // namespace

const dense::MultiplyTable multiply_kernels = {kFloatKernels<float>, kFloatKernels<double>,
                                               kMultiply<Pair, float>,
#if defined(__AVX512VNNI__)
                                               &kMultiply<Quad>,
#else
                                               nullptr,
#endif

                                               kVectorBytes == 64 ? 512 << 10 : 256 << 10};

}  // namespace palmcore::PALMCORE_ISA
