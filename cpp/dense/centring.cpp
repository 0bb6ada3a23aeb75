#include "dense/centring.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "dense/blocks.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

double mean_of(const double* values, size_t count) {
  const double mean = std::accumulate(values, values + count, 0.0) / double(count);
  if (!std::isfinite(mean)) throw NotFinite{};
  return mean;
}

template <class T>
__attribute__((always_inline)) inline void prefetch(const T* values, size_t count) {
  for (size_t i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(values + i, 0, 2);
}

template <class T>
void symmetric_row_means(const T* lower, size_t size, double* means) {
  const auto add_both_ways = kernels_for<T>(active_block_kernels()).add_both_ways;
  const size_t band = round_up(std::max<size_t>(512, size / 32), kSummedRows),
               bands = (size - 1) / band + 1;
  const size_t stride = round_up(size, 8);
  const Buffer<double> column_sums(bands * stride);
  std::fill_n(column_sums.data(), bands * stride, 0.0);
  parallel_for(size, band, [&](size_t begin, size_t end) {
    double* totals = &column_sums[begin / band * stride];
    for (size_t top = begin; top < end; top += kSummedRows) {
      const size_t bottom = std::min(top + kSummedRows, end);
      const size_t done = bottom - top == kSummedRows ? top : 0;
      std::fill(means + top, means + bottom, 0.0);
      if (done) add_both_ways(lower + top * size, size, done, means + top, totals);
      for (size_t row = top; row < bottom; ++row) {
        means[row] += lower[row * size + row];
        for (size_t col = done; col < row; ++col) {
          means[row] += lower[row * size + col];
          totals[col] += lower[row * size + col];
        }
      }
    }
  });
  for (size_t i = 0; i < size; ++i) {
    for (size_t b = 0; b < bands; ++b) means[i] += column_sums[b * stride + i];
    means[i] /= double(size);
  }
}

}  // namespace

void column_moments(const Source<double>& matrix, double* means, double* variances) {
  const auto add_moments = active_block_kernels().add_moments;
  constexpr size_t kRows = 16;
  const size_t count = matrix.rows;
  const size_t width = count * matrix.cols < (1 << 18) || matrix.cols > 2048 ? 512 : 128;
  parallel_for(matrix.cols, width, [&](size_t begin, size_t end) {
    // Sums are taken about the first row, which keeps them small for data far from the origin.
    const size_t cols = end - begin;
    const Buffer<double> scratch(kRows * cols);
    std::vector<double> first(cols), sums(cols), squares(cols);
    load(matrix.block(0, 1, begin, cols), first.data(), cols);
    for (size_t row = 0; row < count; row += kRows) {
      if (row % 4096 == 0) check_interrupt();
      const auto block = matrix.block(row, std::min(kRows, count - row), begin, cols);
      add_moments(in_rows(block, scratch.data()), first.data(), sums.data(), squares.data());
    }
    for (size_t j = 0; j < cols; ++j) {
      if (!std::isfinite(squares[j])) throw NotFinite{};
      const double shift = sums[j] / double(count);
      means[begin + j] = first[j] + shift;
      variances[begin + j] = std::max(squares[j] / double(count) - shift * shift, 0.0);
    }
  });
}

template <class T>
void complete_symmetric(T* matrix, size_t size, double* means) {
  if (size == 0) return;
  const auto& kernels = kernels_for<T>(active_block_kernels());
  std::vector<T> shares(size);
  if (means) {
    symmetric_row_means(matrix, size, means);
    const double overall = mean_of(means, size);
    for (size_t i = 0; i < size; ++i) shares[i] = T(means[i] - overall / 2);
  }
  constexpr size_t kHeight = 256, kWidth = 128, kCorner = 16;
  const auto mirror = [&](size_t top, size_t bottom, size_t col, size_t width) {
    if (top == bottom) return;
    kernels.transpose({matrix + top * size + col, bottom - top, width, std::ptrdiff_t(size), 1},
                      matrix + col * size + top, size);
  };
  const size_t bands = (size - 1) / kHeight + 1;
  parallel_for(bands, size < 512 ? bands : 1, [&](size_t begin, size_t end) {
    for (size_t band = begin; band < end; ++band) {
      const size_t top = (bands - 1 - band) * kHeight, bottom = std::min(top + kHeight, size);
      for (size_t col = 0; col < bottom; col += kWidth) {
        for (size_t row = std::max(top, col); row < bottom; ++row) {
          // The hardware does not foresee such short runs.
          if (col + kWidth < top) prefetch(matrix + row * size + col + kWidth, kWidth);
          if (!means) continue;
          kernels.subtract(matrix + row * size + col, std::min(kWidth, row + 1 - col), shares[row],
                           &shares[col]);
        }
        const size_t below = std::clamp(col + kWidth, top, bottom);
        mirror(below, bottom, col, kWidth);
        for (size_t corner = col; col >= top && corner < below; corner += kCorner) {
          const size_t last = std::min(corner + kCorner, below);
          mirror(last, below, corner, kCorner);
          for (size_t row = corner; row < last; ++row) {
            for (size_t j = corner; j < row; ++j) matrix[j * size + row] = matrix[row * size + j];
          }
        }
      }
    }
  });
}

template <class T>
void center_rows(T* matrix, size_t rows, size_t cols, const double* training_means) {
  const auto& blocks = active_block_kernels();
  const auto& kernels = kernels_for<T>(blocks);
  const double overall = blocks.float64.sum(training_means, cols) / double(cols);
  const Buffer<T> shares(cols);
  for (size_t j = 0; j < cols; ++j) shares[j] = T(training_means[j] - overall);
  parallel_for(rows, (1 << 17) / cols + 1, [&](size_t begin, size_t end) {
    for (T* row = matrix + begin * cols; row < matrix + end * cols; row += cols) {
      kernels.subtract(row, cols, T(kernels.add_up(row, cols) / double(cols)), shares.data());
    }
  });
}

template void complete_symmetric(float*, size_t, double*);
template void complete_symmetric(double*, size_t, double*);
template void center_rows(float*, size_t, size_t, const double*);
template void center_rows(double*, size_t, size_t, const double*);

}  // namespace palmcore::dense
