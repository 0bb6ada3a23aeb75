// Moving blocks of a matrix into the layouts that the kernels want, and sums over their rows.
#pragma once

#include "base/isa.hpp"
#include "dense/source.hpp"

namespace palmcore {
namespace dense {

inline constexpr std::size_t kSummedRows = 8;

// Rows that are cut into panels of `panel_width` columns.
struct Layout {
  std::size_t row_stride, panel_width, panel_stride;
};

template <class T>
struct BlockKernels {
  void (*load)(const Source<T>& from, T* to, Layout layout);
  void (*transpose)(MatrixView<const T> from, T* to, std::size_t stride);
  // NaN or infinity if any value is.
  T (*sum_of_squares)(const T* values, std::size_t count);
  T (*sum)(const T* values, std::size_t count);
  bool (*all_finite)(const T* values, std::size_t count);
  double (*add_up)(const T* values, std::size_t count);
  // Writes the sums of kSummedRows rows, and adds each column's sum to its entry of `totals`.
  void (*add_both_ways)(const T* rows, std::size_t stride, std::size_t cols, double* sums,
                        double* totals);
  // values[j] -= first + each[j]
  void (*subtract)(T* values, std::size_t count, T first, const T* each);
};

struct BlockTable {
  BlockKernels<float> float32;
  BlockKernels<double> float64;
  // Adds each column's differences from `origin`, and their squares, to the totals.
  void (*add_moments)(MatrixView<const double> block, const double* origin, double* sums,
                      double* squares);
};

// Picks a table's half for T.
template <class T, class Table>
const auto& kernels_for(const Table& table) {
  if constexpr (sizeof(T) == 4) {
    return table.float32;
  } else {
    return table.float64;
  }
}

// Writes the source's values in rows that are `stride` apart.
template <class T>
void load(const Source<T>& from, T* to, std::size_t stride);

// The source itself where it is fit for the kernels, or else its values in `scratch`.
template <class T>
MatrixView<const T> in_rows(const Source<T>& from, T* scratch);

}  // namespace dense

PALMCORE_KERNEL_TABLE(dense::BlockTable, block_kernels)

}  // namespace palmcore
