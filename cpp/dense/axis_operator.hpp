// A matrix that is applied down the columns of images, arranged to skip needless arithmetic.
//
// Wavelet and Gabor operators are banded, so only the runs that are not zero are kept. Rows of
// cosines and sines are symmetric or antisymmetric. If all rows are, each pair of mirrored image
// rows is replaced by its sum and difference, which leaves half of every row zero.
#pragma once

#include <cstddef>
#include <vector>

#include "base/isa.hpp"
#include "base/view.hpp"

namespace palmcore {
namespace dense {

inline constexpr std::size_t kMostGroupedRows = 4;

// Rows of an operator that are multiplied together.
struct RowGroup {
  std::size_t rows[kMostGroupedRows];  // The last group repeats a row to fill up.
  std::size_t runs;
};

struct ColumnRun {
  std::size_t begin, end;
};

template <class T>
struct AxisOperatorView {
  std::size_t length;
  std::size_t mirror;  // Column i is paired with column mirror - i. Zero if none is.
  std::size_t group_count;
  const RowGroup* groups;
  const ColumnRun* runs;
  const T* taps;  // [group][run][column][row]
};

template <class T>
class AxisOperator {
 public:
  // The matrix's rows must be contiguous. `group_size` comes from the kernels.
  AxisOperator(MatrixView<const T> matrix, std::size_t group_size);

  AxisOperatorView<T> view() const;
  const std::vector<T>& row_sums() const { return row_sums_; }

 private:
  void add_group(const std::vector<T>& matrix, RowGroup group, std::size_t group_size);

  std::size_t length_, mirror_;
  std::vector<T> row_sums_, taps_;
  std::vector<RowGroup> groups_;
  std::vector<ColumnRun> runs_;
};

// Up to `strip_width` columns of an image, as a whole number of vectors.
template <class T>
struct ColumnStrip {
  const void* data;
  bool bytes;  // Whether the pixels are uint8 and not T.
  std::ptrdiff_t stride;
  std::size_t cols;
  T level;  // Taken from every pixel.
  // Memory that is wanted soon, and is fetched during the arithmetic.
  const char* upcoming;
  std::size_t upcoming_bytes;
};

struct Moments {
  double sum = 0, squares = 0;
};

template <class T>
struct AxisKernels {
  std::size_t lanes, strip_width, group_size;
  // Writes `strip_width` values to each row of `out`, and adds the pixels to `moments`. `panel` has
  // room for a full strip.
  void (*apply)(const AxisOperatorView<T>&, const ColumnStrip<T>&, T* panel, T* out,
                std::size_t stride, Moments& moments);
  // `products` is 2 * rows by 2 * cols, with real parts before imaginary ones along both axes.
  // A sign of -1 conjugates the operator that was applied along the rows.
  void (*magnitudes)(const T* products, std::size_t rows, std::size_t cols, T sign, T* out);
  // values[i, j] = (values[i, j] - mean * left[i] * right[j]) * factor
  void (*standardize)(MatrixView<T> values, T mean, const T* left, const T* right, T factor);
};

struct AxisTable {
  AxisKernels<float> float32;
  AxisKernels<double> float64;
};

}  // namespace dense

PALMCORE_KERNEL_TABLE(dense::AxisTable, axis_kernels)

}  // namespace palmcore
