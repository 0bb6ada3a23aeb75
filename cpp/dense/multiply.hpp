// The matrix product kernels.
#pragma once

#include <cstdint>

#include "base/isa.hpp"
#include "base/view.hpp"

namespace palmcore {
namespace dense {

// Two 16-bit integers that neighbour in a row. Their products run at twice the speed of float's.
using Pair = std::int32_t;
// Four neighbouring bytes: unsigned in a left factor, and signed in a right one.
using Quad = std::uint32_t;

// Rows that the kernels multiply at a time.
inline constexpr std::size_t kRowGroup = 6;

// A right-hand factor, cut into panels of `panel_width` columns and padded to whole vectors.
template <class T>
struct Panels {
  const T* data;
  std::size_t cols;
  std::size_t row_stride, panel_stride;
};

template <class T, class Out = T>
struct MultiplyKernels {
  std::size_t lanes, panel_width;
  // out = left * right, or out += that. The left factor's rows must be contiguous.
  void (*multiply)(MatrixView<const T> left, Panels<T> right, Out* out, std::size_t stride,
                   bool add);
};

template <class T>
struct FloatKernels : MultiplyKernels<T> {
  // Winograd's inner product: of each three terms, the first two become (a0 + b1) * (a1 + b0). That
  // trades a multiplication for two additions, and adds a0 * a1 + b0 * b1 to the sum.
  const MultiplyKernels<T>* folded;
  // Sums between one row and each of many, which need no rearranging.
  void (*dots)(const T* row, MatrixView<const T> others, T* out);
  // Each difference is multiplied by its weight, unless `weights` is null, and then squared.
  void (*distances)(const T* row, MatrixView<const T> others, const T* weights, T* out);
};

struct MultiplyTable {
  FloatKernels<float> float32;
  FloatKernels<double> float64;
  MultiplyKernels<Pair, float> pairs;  // Each sum must fit 32 bits.
  const MultiplyKernels<Quad>* quads;  // Null without an instruction for them.
  std::size_t cache_bytes;             // Of panels that stay in this kind of processor's L2 cache.
};

}  // namespace dense

PALMCORE_KERNEL_TABLE(dense::MultiplyTable, multiply_kernels)

}  // namespace palmcore
