#include "dense/separable.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "dense/axis_operator.hpp"
#include "dense/blocks.hpp"
#include "dense/products.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

template <class T>
struct Plan {
  const AxisKernels<T>& kernels;
  const AxisOperator<T>&down, &across;
  bool standardize;
  SeparableResult result;
};

// One thread's scratch memory, and the steps for a few images. Each goes through the first operator
// alone. That leaves narrow results, which go through the second operator side by side.
template <class T>
class Workspace {
 public:
  explicit Workspace(const Plan<T>& plan)
      : plan_(plan),
        blocks_(kernels_for<T>(active_block_kernels())),
        strip_(plan.kernels.strip_width),
        height_(plan.down.view().length),
        width_(plan.across.view().length),
        rows_(plan.down.row_sums().size()),
        cols_(plan.across.row_sums().size()),
        stride_(round_up(width_, strip_)),
        narrow_stride_(round_up(rows_, strip_)),
        panel_(std::max(height_, width_) * strip_),
        half_(rows_ * stride_),
        turned_(width_ * narrow_stride_),
        result_(cols_ * narrow_stride_),
        products_(rows_ * cols_),
        moments_(capacity()) {
    // The kernels read whole vectors, so the padding must hold harmless numbers.
    std::fill_n(turned_.data(), width_ * narrow_stride_, T(0));
  }

  size_t capacity() const { return narrow_stride_ / rows_; }

  // `next` is the image that will be added after this one.
  void add(size_t place, const Source<T>& image, const Source<T>& next) {
    const auto [level, scale] =
        plan_.standardize ? rough_level_and_scale(image) : std::pair<T, T>{0, 1};
    const bool fetch_next = next.col_stride == 1 && next.row_stride == std::ptrdiff_t(width_) &&
                            height_ * width_ <= (1 << 15);
    Moments& moments = moments_[place] = {};
    for (size_t col = 0; col < width_; col += strip_) {
      const auto part = image.block(0, height_, col, std::min(strip_, width_ - col));
      ColumnStrip<T> strip = readable(part, level, scale);
      if (fetch_next) {
        const size_t column_bytes = height_ * element_size(next.element);
        strip.upcoming = static_cast<const char*>(next.data) + col * column_bytes;
        strip.upcoming_bytes = part.cols * column_bytes;
      }
      apply(plan_.down, strip, &half_[col], stride_, moments);
      if (std::isfinite(moments.squares)) continue;
      if (plan_.standardize) throw NotFinite{};
      load(part, panel_.data(), part.cols);  // The pixels may only be too large to square.
      require_finite(panel_.data(), 0, 0, height_ * part.cols);
    }
    blocks_.transpose({half_.data(), rows_, width_, std::ptrdiff_t(stride_), 1},
                      turned_.data() + place * rows_, narrow_stride_);
  }

  void finish(size_t count, T* out) {
    for (size_t col = 0; col < count * rows_; col += strip_) {
      Moments unused;
      const auto strip =
          strip_of(&turned_[col], narrow_stride_, std::min(strip_, count * rows_ - col));
      apply(plan_.across, strip, &result_[col], narrow_stride_, unused);
    }
    const size_t size = separable_result_size(rows_, cols_, plan_.result);
    for (size_t place = 0; place < count; ++place, out += size) {
      T* products = plan_.result == SeparableResult::products ? out : products_.data();
      blocks_.transpose(
          {result_.data() + place * rows_, cols_, rows_, std::ptrdiff_t(narrow_stride_), 1},
          products, cols_);
      if (plan_.standardize) finish_standardizing(moments_[place], products);
      require_finite(products, 0, 0, rows_ * cols_);
      if (plan_.result == SeparableResult::products) continue;
      plan_.kernels.magnitudes(products, rows_ / 2, cols_ / 2, 1, out);
      if (plan_.result == SeparableResult::mirrored_magnitudes) {
        plan_.kernels.magnitudes(products, rows_ / 2, cols_ / 2, -1, out + size / 2);
      }
      require_finite(out, 0, 0, size);
    }
  }

 private:
  ColumnStrip<T> strip_of(const T* data, size_t stride, size_t cols) const {
    return {data,    false, std::ptrdiff_t(stride), round_up(cols, plan_.kernels.lanes), 0,
            nullptr, 0};
  }

  void apply(const AxisOperator<T>& matrix, const ColumnStrip<T>& strip, T* out, size_t stride,
             Moments& moments) const {
    const auto view = matrix.view();
    if (view.length * view.group_count > (1 << 12)) check_interrupt();
    plan_.kernels.apply(view, strip, panel_.data(), out, stride, moments);
  }

  // Part of an image where it lies, if the kernel can read it there, and otherwise a copy.
  ColumnStrip<T> readable(Source<T> part, T level, T scale) {
    const bool bytes = part.element == Element::uint8;
    const bool whole_vectors = part.cols % plan_.kernels.lanes == 0;
    if ((bytes || part.element == kElement<T>) && part.col_stride == 1 && scale == 1 &&
        whole_vectors) {
      return {part.data, bytes, part.row_stride, part.cols, level, nullptr, 0};
    }
    levels_.assign(height_, level);
    scales_.assign(height_, scale);
    part = part.adjusted(levels_.data(), scales_.data());
    part.by_row = true;
    copy_.resize(height_ * strip_);
    if (!whole_vectors) std::fill(copy_.begin(), copy_.end(), T(0));
    load(part, copy_.data(), strip_);
    return strip_of(copy_.data(), strip_, part.cols);
  }

  // A few pixels give a level and a scale at which sums of squares neither cancel nor overflow.
  std::pair<T, T> rough_level_and_scale(const Source<T>& image) const {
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
    return {samples[count / 2], extreme ? 1 / largest : 1};
  }

  // The transform is linear, so the exact mean and deviation can be taken out of its small result.
  void finish_standardizing(const Moments& moments, T* products) const {
    const double count = double(height_ * width_), mean = moments.sum / count;
    const double variance = moments.squares / count - mean * mean;
    plan_.kernels.standardize(contiguous_view(products, rows_, cols_), T(mean),
                              plan_.down.row_sums().data(), plan_.across.row_sums().data(),
                              variance > 0 ? T(1 / std::sqrt(variance)) : 0);
  }

  const Plan<T>& plan_;
  const BlockKernels<T>& blocks_;
  size_t strip_, height_, width_, rows_, cols_, stride_, narrow_stride_;
  Buffer<T> panel_, half_, turned_, result_, products_;
  std::vector<Moments> moments_;
  std::vector<T> copy_, levels_, scales_;  // For images that must be copied.
};

template <class T>
bool are_equal(MatrixView<const T> a, MatrixView<const T> b) {
  bool equal = a.rows == b.rows && a.cols == b.cols;
  for (size_t row = 0; equal && row < a.rows; ++row) {
    equal = std::memcmp(&a(row, 0), &b(row, 0), a.cols * sizeof(T)) == 0;
  }
  return equal;
}

}  // namespace

template <class T>
void separable_transform(size_t count, const std::function<Source<T>(size_t)>& image,
                         MatrixView<const T> left, MatrixView<const T> right, bool standardize,
                         SeparableResult result, T* out) {
  const auto& kernels = kernels_for<T>(active_axis_kernels());
  const AxisOperator<T> down(left, kernels.group_size);
  std::optional<AxisOperator<T>> across;
  if (!are_equal(left, right)) across.emplace(right, kernels.group_size);
  const Plan<T> plan{kernels, down, across ? *across : down, standardize, result};
  const size_t size = separable_result_size(left.rows, right.rows, result);
  const size_t grain = std::max<size_t>((1 << 19) / (left.cols * right.cols), 1);
  parallel_for(count, grain, [&](size_t begin, size_t end) {
    Workspace<T> workspace(plan);
    for (size_t first = begin; first < end; first += workspace.capacity()) {
      const size_t last = std::min(first + workspace.capacity(), end);
      for (size_t i = first; i < last; ++i) {
        workspace.add(i - first, image(i), image(std::min(i + 1, count - 1)));
      }
      workspace.finish(last - first, out + first * size);
    }
  });
}

#define PALMCORE_INSTANTIATE(T)                                                      \
  template void separable_transform(size_t, const std::function<Source<T>(size_t)>&, \
                                    MatrixView<const T>, MatrixView<const T>, bool,  \
                                    SeparableResult, T*);
PALMCORE_INSTANTIATE(float)
PALMCORE_INSTANTIATE(double)

}  // namespace palmcore::dense
