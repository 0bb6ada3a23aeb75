#include "dense/axis_operator.hpp"

#include "dense/lanes.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using dense::AxisOperatorView;
using dense::ColumnStrip;
using dense::Moments;

constexpr int kStripVectors = 4, kGroupSize = kVectorRegisters / 8;

// Bytes stay integers until they are folded, since processors have more units for those.
template <class T>
PALMCORE_INLINE auto load_pixels(const std::uint8_t* from, T) {
  return load_bytes<T>(from);
}

template <class T>
PALMCORE_INLINE Vec<T> load_pixels(const T* from, T) {
  return load(from);
}

// Reads rows into the panel, and sums them on the way.
template <class T, class Pixel>
void fill_panel(const AxisOperatorView<T>& matrix, const ColumnStrip<T>& strip, Vec<T>* panel,
                Moments& moments) {
  using Lanes = decltype(load_pixels(static_cast<const Pixel*>(nullptr), T{}));
  constexpr size_t kRowsPerSum = 128;  // Longer sums would lose digits.
  const auto* first = static_cast<const Pixel*>(strip.data);
  const std::ptrdiff_t stride = strip.stride;
  const size_t vectors = strip.cols / kLanes<T>, length = matrix.length, mirror = matrix.mirror;
  const Lanes level = __builtin_convertvector(splat(strip.level), Lanes);
  // A narrow strip reads its first vector again, and leaves the copies out of the sums.
  size_t offsets[kStripVectors];
  for (size_t v = 0; v < kStripVectors; ++v) offsets[v] = v < vectors ? v * kLanes<T> : 0;
  const auto read = [&](size_t row, int v) PALMCORE_LAMBDA {
    return load_pixels(first + std::ptrdiff_t(row) * stride + offsets[v], T{}) - level;
  };
  // The hardware does not foresee steps this long.
  constexpr std::ptrdiff_t kRowsAhead = 24, kLine = 64 / sizeof(Pixel);
  const bool rows_far_apart = stride > 8 * kLine;
  const auto fetch = [&](std::ptrdiff_t row) PALMCORE_LAMBDA {
    for (int at = 0; at <= kStripVectors * kLanes<T>; at += kLine)
      prefetch(first, row * stride + at);
  };
  const auto put = [&](size_t row, int v, Lanes values, Vec<T>& squares) PALMCORE_LAMBDA {
    const auto real = __builtin_convertvector(values, Vec<T>);
    panel[row * kStripVectors + v] = real;
    squares += real * real;
  };
  const auto fill = [&](size_t begin, size_t end, bool paired) PALMCORE_LAMBDA {
    for (; begin < end; begin += kRowsPerSum) {
      Lanes sums[kStripVectors] = {};
      Vec<T> squares[kStripVectors] = {};
      for (size_t row = begin; row < min(end, begin + kRowsPerSum); ++row) {
        if (rows_far_apart) {
          fetch(std::ptrdiff_t(row) + kRowsAhead);
          if (paired) fetch(std::ptrdiff_t(mirror - row) - kRowsAhead);
        }
#pragma GCC unroll 4
        for (int v = 0; v < kStripVectors; ++v) {
          const Lanes upper = read(row, v), lower = paired ? read(mirror - row, v) : Lanes{};
          const Lanes both = paired ? upper + lower : upper;
          sums[v] += both;
          put(row, v, both, squares[v]);
          if (paired) put(mirror - row, v, upper - lower, squares[v]);
        }
      }
#pragma GCC unroll 3
      for (size_t v = 1; v < kStripVectors; ++v) {
        if (v < vectors) sums[0] += sums[v], squares[0] += squares[v];
      }
      moments.sum += sum_lanes<T>(__builtin_convertvector(sums[0], Vec<T>));
      moments.squares += sum_lanes<T>(squares[0]) * (paired ? 0.5 : 1);
    }
  };
  const size_t first_paired = mirror ? mirror + 1 - length : length, middle = (mirror + 1) / 2;
  fill(first_paired, middle, true);
  const size_t unpaired[2][2] = {{0, first_paired}, {middle, mirror ? mirror / 2 + 1 : 0}};
#pragma GCC unroll 1
  for (const auto& rows : unpaired) fill(rows[0], rows[1], false);
}

template <class T>
void apply(const AxisOperatorView<T>& matrix, const ColumnStrip<T>& strip, T* scratch, T* out,
           size_t stride, Moments& moments) {
  auto* panel = reinterpret_cast<Vec<T>*>(scratch);
  (strip.bytes ? fill_panel<T, std::uint8_t> : fill_panel<T, T>)(matrix, strip, panel, moments);
  const dense::ColumnRun* run = matrix.runs;
  const T* taps = matrix.taps;
  const size_t fetched = strip.upcoming_bytes / matrix.group_count;
  for (size_t g = 0; g < matrix.group_count; ++g) {
    const dense::RowGroup& group = matrix.groups[g];
    for (size_t at = 0; at < fetched; at += 64) prefetch(strip.upcoming, g * fetched + at);
    Vec<T> sums[kGroupSize][kStripVectors] = {};
    for (const auto* last = run + group.runs; run < last; ++run) {
      const Vec<T>*row = panel + run->begin * kStripVectors,
            *end = panel + run->end * kStripVectors;
#pragma GCC unroll 2
      for (; row != end; row += kStripVectors, taps += kGroupSize) {
#pragma GCC unroll 4
        for (int v = 0; v < kStripVectors; ++v) {
          const Vec<T> pixels = opaque(row[v]);
#pragma GCC unroll 4
          for (int i = 0; i < kGroupSize; ++i) sums[i][v] += pixels * taps[i];
        }
      }
    }
#pragma GCC unroll 4
    for (int i = 0; i < kGroupSize; ++i) {
      T* to = out + group.rows[i] * stride;
#pragma GCC unroll 4
      for (int v = 0; v < kStripVectors; ++v) store(to + v * kLanes<T>, sums[i][v]);
    }
  }
}

template <class T>
void magnitudes(const T* products, size_t rows, size_t cols, T sign, T* out) {
  for (size_t row = 0; row < rows; ++row, out += cols) {
    const T *upper = products + row * 2 * cols, *lower = upper + rows * 2 * cols;
    for_vectors<T>(cols, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
      const auto real = load_first(upper + at, lanes) - sign * load_first(lower + cols + at, lanes);
      const auto imaginary =
          load_first(lower + at, lanes) + sign * load_first(upper + cols + at, lanes);
      // Squaring only the ratio of the two avoids overflow and underflow.
      const auto a = max(real, -real), b = max(imaginary, -imaginary), larger = max(a, b);
      const auto ratio = min(a, b) / (larger > 0 ? larger : splat(T(1)));
      auto root = 1 + ratio * ratio;
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        root[lane] =
            sizeof(T) == 4 ? T(__builtin_sqrtf(float(root[lane]))) : T(__builtin_sqrt(root[lane]));
      }
      store_first(out + at, larger * root, lanes);
    });
  }
}

template <class T>
void standardize(MatrixView<T> values, T mean, const T* left, const T* right, T factor) {
  for (size_t row = 0; row < values.rows; ++row) {
    T* line = &values(row, 0);
    const T level = mean * left[row];
    for_vectors<T>(values.cols, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
      const auto centred = load_first(line + at, lanes) - level * load_first(right + at, lanes);
      store_first(line + at, centred * factor, lanes);
    });
  }
}

template <class T>
constexpr dense::AxisKernels<T> kKernels = {
    kLanes<T>, kStripVectors * kLanes<T>, kGroupSize, apply<T>, magnitudes<T>, standardize<T>};

}  // namespace

const dense::AxisTable axis_kernels = {kKernels<float>, kKernels<double>};

}  // namespace palmcore::PALMCORE_ISA
