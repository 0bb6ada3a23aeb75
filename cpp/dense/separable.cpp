#include "dense/separable.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "dense/blocks.hpp"
#include "dense/products.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

// An operator cut into the blocks that are not zero: wavelet operators are banded.
template <class T>
class Operator {
 public:
  explicit Operator(MatrixView<const T> matrix) : matrix_(matrix), row_sums_(matrix.rows) {
    const auto add_up = kernels_for<T>(active_block_kernels()).add_up;
    for (size_t row = 0; row < matrix.rows; ++row) {
      row_sums_[row] = T(add_up(&matrix(row, 0), matrix.cols));
    }
    std::vector<char> used(matrix.cols);
    for (size_t row = 0; row < matrix.rows; row += kGroup) {
      const size_t rows = std::min(kGroup, matrix.rows - row);
      std::fill(used.begin(), used.end(), 0);
      for (size_t i = row; i < row + rows; ++i)
        mark_nonzero(&matrix(i, 0), used.data(), used.size());
      auto start = std::find(used.begin(), used.end(), 1);
      bool add = false;
      do {  // Rows of zeros get one empty block, which clears their part of the result.
        const auto stop = std::find(start, used.end(), 0);
        blocks_.push_back({row, rows, size_t(start - used.begin()), size_t(stop - start), add});
        add = true;
        start = std::find(stop, used.end(), 1);
      } while (start != used.end());
    }
  }

  // Both matrices have `cols` columns in rows of `stride`, a whole number of vectors.
  void apply(const T* in, size_t cols, size_t stride, T* out) const {
    const auto& kernels = kernels_for<T>(active_multiply_kernels());
    for (const auto& [row, rows, col, depth, add] : blocks_) {
      if (depth * cols > (1 << 20)) check_interrupt();
      kernels.multiply({&matrix_(row, col), rows, depth, matrix_.row_stride, 1},
                       {in + col * stride, cols, stride, kernels.panel_width}, out + row * stride,
                       stride, add);
    }
  }

  const T* row_sums() const { return row_sums_.data(); }

 private:
  static constexpr size_t kGroup = 4;

  struct Block {
    size_t row, rows, col, depth;
    bool add;
  };

  static void mark_nonzero(const T* __restrict values, char* __restrict used, size_t count) {
    for (size_t j = 0; j < count; ++j) used[j] |= values[j] != 0;
  }

  MatrixView<const T> matrix_;
  std::vector<T> row_sums_;
  std::vector<Block> blocks_;
};

// One thread's scratch memory, and the steps for one image.
template <class T>
class Workspace {
 public:
  Workspace(size_t height, size_t width, size_t out_rows, size_t out_cols)
      : height_(height),
        width_(width),
        rows_(out_rows),
        cols_(out_cols),
        stride_(round_up(width, 16)),
        narrow_stride_(round_up(out_rows, 16)),
        pixels_(height * stride_),
        half_(out_rows * stride_),
        turned_(width * narrow_stride_),
        result_(out_cols * narrow_stride_),
        offset_(height),
        scale_(height) {
    // The kernels read whole vectors, so the padding must hold harmless numbers.
    if (stride_ != width) std::fill_n(pixels_.data(), height * stride_, T(0));
    if (narrow_stride_ != out_rows) std::fill_n(turned_.data(), width * narrow_stride_, T(0));
  }

  void transform(Source<T> image, const Operator<T>& left, const Operator<T>& right,
                 bool standardize, T* out) {
    const auto& kernels = kernels_for<T>(active_block_kernels());
    if (standardize) image = roughly_standardized(image);
    load(image, pixels_.data(), stride_);
    if (!standardize) require_finite(pixels_.data(), 0, 0, height_ * stride_);
    left.apply(pixels_.data(), width_, stride_, half_.data());
    kernels.transpose({half_.data(), rows_, width_, std::ptrdiff_t(stride_), 1}, turned_.data(),
                      narrow_stride_);
    right.apply(turned_.data(), rows_, narrow_stride_, result_.data());
    kernels.transpose({result_.data(), cols_, rows_, std::ptrdiff_t(narrow_stride_), 1}, out,
                      cols_);
    if (standardize) finish_standardizing(left.row_sums(), right.row_sums(), out);
    require_finite(out, 0, 0, rows_ * cols_);
  }

 private:
  // A few pixels give a level and a scale at which sums of squares neither cancel nor overflow.
  Source<T> roughly_standardized(Source<T> image) {
    auto diagonal = image.block(0, 1, 0, std::min<size_t>({height_, width_, 15}));
    const size_t count = diagonal.cols;
    diagonal.col_stride = std::ptrdiff_t(height_ / count) * image.row_stride +
                          std::ptrdiff_t(width_ / count) * image.col_stride;
    T samples[15];
    load(diagonal, samples, count);
    require_finite(samples, 0, 0, count);
    std::nth_element(samples, samples + count / 2, samples + count);
    const auto [low, high] = std::minmax_element(samples, samples + count);
    const T largest = std::max(-*low, *high);
    const bool extreme = largest > T(1e9) || (largest < T(1e-9) && std::isnormal(largest));
    std::fill_n(offset_.data(), height_, samples[count / 2]);
    std::fill_n(scale_.data(), height_, extreme ? 1 / largest : 1);
    image = image.adjusted(offset_.data(), scale_.data());
    image.by_row = true;
    return image;
  }

  // The transform is linear, so the exact mean and deviation can be taken out of its small result.
  void finish_standardizing(const T* left_sums, const T* right_sums, T* out) const {
    const auto& kernels = kernels_for<T>(active_block_kernels());
    constexpr size_t kRun = 2048;
    double sum = 0, squares = 0;
    for (size_t at = 0, size = height_ * stride_; at < size; at += kRun) {
      sum += kernels.sum(&pixels_[at], std::min(kRun, size - at));
      squares += kernels.sum_of_squares(&pixels_[at], std::min(kRun, size - at));
    }
    if (!std::isfinite(squares)) throw NotFinite{};
    const double count = double(height_ * width_), mean = sum / count;
    const double variance = squares / count - mean * mean;
    const T factor = variance > 0 ? T(1 / std::sqrt(variance)) : 0;
    for (size_t i = 0; i < rows_; ++i, out += cols_) {
      const T level = T(mean) * left_sums[i];
      for (size_t j = 0; j < cols_; ++j) out[j] = (out[j] - level * right_sums[j]) * factor;
    }
  }

  size_t height_, width_, rows_, cols_, stride_, narrow_stride_;
  Buffer<T> pixels_, half_, turned_, result_, offset_, scale_;
};

}  // namespace

template <class T>
void separable_transform(size_t count, const std::function<Source<T>(size_t)>& image,
                         MatrixView<const T> left, MatrixView<const T> right, bool standardize,
                         T* out) {
  const Operator<T> down(left), across(right);
  parallel_for(count, (1 << 19) / (left.cols * right.cols) + 1, [&](size_t begin, size_t end) {
    Workspace<T> workspace(left.cols, right.cols, left.rows, right.rows);
    for (size_t i = begin; i < end; ++i) {
      workspace.transform(image(i), down, across, standardize, out + i * left.rows * right.rows);
    }
  });
}

template void separable_transform(size_t, const std::function<Source<float>(size_t)>&,
                                  MatrixView<const float>, MatrixView<const float>, bool, float*);
template void separable_transform(size_t, const std::function<Source<double>(size_t)>&,
                                  MatrixView<const double>, MatrixView<const double>, bool,
                                  double*);

}  // namespace palmcore::dense
