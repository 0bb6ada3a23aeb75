#include "dense/wed.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "base/parallel.hpp"
#include "dense/blocks.hpp"
#include "dense/distances.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

// Rows are rounded at this length, so that entries fit 16 bits and products 32.
constexpr int kLength = 32000;
// Rows with a smaller squared norm may have lost it to underflow, and are rounded to zero.
template <class T>
constexpr T kTiny = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();

// The best candidates so far for one probe, as a heap with the worst on top.
template <class T>
class Shortlist {
 public:
  using Entry = std::pair<T, size_t>;

  Shortlist(Entry* storage, size_t count) : first_(storage), end_(storage + count) {}

  void clear() { std::fill(first_, end_, Entry{std::numeric_limits<T>::infinity(), 0}); }
  T worst() const { return first_->first; }

  void offer(T distance, size_t index) {
    if (Entry{distance, index} >= *first_) return;
    std::pop_heap(first_, end_);
    end_[-1] = {distance, index};
    std::push_heap(first_, end_);
  }

  void write(Nearest<T> out, size_t probe) {
    std::sort(first_, end_);
    if (!std::isfinite(end_[-1].first)) throw NotFinite{};
    for (size_t i = 0; i < out.count; ++i) {
      out.distances[probe * out.count + i] = first_[i].first;
      out.indices[probe * out.count + i] = std::int64_t(first_[i].second);
    }
  }

 private:
  Entry *first_, *end_;
};

// A limit that about `wanted` of the values are within: the minima of 64 groups stand for them all.
template <class T>
T few_lowest(const T* values, size_t count, size_t wanted) {
  constexpr size_t kGroups = 64;
  const size_t groups = std::min(kGroups, count);
  T minima[kGroups];
  std::copy_n(values, groups, minima);
  for (size_t start = kGroups; start + kGroups <= count; start += kGroups) {
    for (size_t j = 0; j < kGroups; ++j) minima[j] = std::min(minima[j], values[start + j]);
  }
  T* chosen = minima + std::min(wanted, groups) - 1;
  std::nth_element(minima, chosen, minima + groups);
  return *chosen;
}

template <class T>
void keep_least(MatrixView<const T> distances, Nearest<T> out) {
  std::vector<typename Shortlist<T>::Entry> entries(out.count);
  Shortlist<T> best(entries.data(), out.count);
  for (size_t i = 0; i < distances.rows; ++i) {
    const T* row = &distances(i, 0);
    if (out.count == 1 && distances.cols <= 32) {
      T least = row[0];
      size_t index = 0;
      for (size_t j = 1; j < distances.cols; ++j) {
        index += size_t(row[j] < least) * (j - index);  // A branch would often be mispredicted.
        least = std::min(least, row[j]);
      }
      out.distances[i] = least, out.indices[i] = std::int64_t(index);
      continue;
    }
    best.clear();
    for (size_t j = 0; j < distances.cols; ++j) best.offer(row[j], j);
    best.write(out, i);
  }
}

template <class T>
void measure_all(const Source<T>& probes, const Source<T>& means, const T* weights,
                 Nearest<T> out) {
  const auto measure = kernels_for<T>(active_multiply_kernels()).distances;
  const Buffer<T> scratch((probes.rows + means.rows) * means.cols),
      distances(probes.rows * means.rows);
  const auto left = in_rows(probes, scratch.data());
  const auto right = in_rows(means, &scratch[probes.rows * means.cols]);
  for (size_t i = 0; i < probes.rows; ++i)
    measure(&left(i, 0), right, weights, &distances[i * means.rows]);
  require_finite(distances.data(), 0, 0, probes.rows * means.rows);
  keep_least(contiguous_view<const T>(distances.data(), probes.rows, means.rows), out);
}

}  // namespace

template <class T>
std::vector<T> inverse_scale(const Source<T>& scale) {
  std::vector<T> weights(scale.cols);
  load(scale, weights.data(), scale.cols);
  require_finite(weights.data(), 0, 0, scale.cols);
  int negatives = 0;
  for (T& weight : weights) {
    negatives += weight < 0;
    weight = T(weight != 0) / (weight + T(weight == 0));
  }
  if (negatives)
    throw std::invalid_argument("scale holds standard deviations, but one is negative");
  return weights;
}

// A block of weighted, centred rows: each is about units[i] times its 16-bit values.
template <class T>
struct WedIndex<T>::Rounded {
  Rounded(const WedIndex& owner, size_t rows)
      : index(owner),
        scratch(rows * (owner.means_.cols + 2)),
        values(rows * 2 * owner.pairs_),
        norms(&scratch[rows * owner.means_.cols]),
        units(norms + rows) {}

  MatrixView<const Pair> fill(const Source<T>& rows) {
    const auto quantize = kernels_for<T>(active_distance_kernels()).quantize;
    load(rows.adjusted(index.origin_.data(), index.weights_.data()), scratch.data(), rows.cols);
    for (size_t i = 0; i < rows.rows; ++i) {
      norms[i] = squared_norm(&scratch[i * rows.cols], rows.cols);
      units[i] = norms[i] < kTiny<T> ? 0 : std::sqrt(norms[i]) / kLength;
    }
    for (size_t i = 0; i < rows.rows; ++i) {
      std::int16_t* to = &values[i * 2 * index.pairs_];
      to[2 * index.pairs_ - 1] = 0;
      quantize(&scratch[i * rows.cols], rows.cols, units[i] > 0 ? 1 / units[i] : 0, to);
    }
    return contiguous_view(reinterpret_cast<const Pair*>(values.data()), rows.rows, index.pairs_);
  }

  const WedIndex& index;
  Buffer<T> scratch;
  Buffer<std::int16_t> values;
  T *norms, *units;
};

template <class T>
WedIndex<T>::WedIndex(const Source<T>& means, std::vector<T> weights)
    : means_(means),
      weights_(std::move(weights)),
      origin_(central_point(means)),
      kernels_(active_multiply_kernels().pairs),
      pairs_((means.cols + 1) / 2),
      // Rounding moves a row by at most sqrt(d) / 2, and so a squared distance by this share of
      // the two squared norms. The second term covers floating-point sums.
      slack_(T(1.05 * std::sqrt(double(means.cols)) / kLength +
               double(means.cols + 32) * std::numeric_limits<float>::epsilon() / 2)),
      panels_(round_up(means.rows, kernels_.panel_width) * pairs_),
      norms_(means.rows),
      units_(means.rows) {
  const size_t width = kernels_.panel_width;
  parallel_for(
      means.rows, round_up((1 << 17) / means.cols + 1, width), [&](size_t begin, size_t end) {
        Rounded rounded(*this, std::min(width, end - begin));
        for (size_t row = begin; row < end; row += width) {
          const size_t count = std::min(width, end - row);
          if (count < width) std::fill_n(&panels_[row * pairs_], width * pairs_, 0);
          transpose_words(rounded.fill(means.row_range(row, count)), &panels_[row * pairs_], width);
          for (size_t i = 0; i < count; ++i) {
            norms_[row + i] = rounded.norms[i] * (1 - slack_);
            units_[row + i] = rounded.units[i];
          }
        }
      });
}

template <class T>
void WedIndex<T>::search(const Source<T>& probes, Nearest<T> out) const {
  const size_t work = means_.rows * means_.cols;
  const size_t grain = std::clamp<size_t>(round_up((1 << 24) / work, kRowGroup), 48, 192);
  parallel_for(probes.rows, grain, [&](size_t begin, size_t end) {
    const auto rows = probes.row_range(begin, end - begin);
    const Nearest<T> part{out.count, out.indices + begin * out.count,
                          out.distances + begin * out.count};
    // Rounding a probe costs as much as measuring a few means.
    if (means_.rows <= 4 || means_.rows * (means_.cols + 48) <= 1500) {
      measure_all(rows, means_, weights_.data(), part);
    } else {
      search_rows(rows, part);
    }
  });
}

template <class T>
void WedIndex<T>::search_rows(const Source<T>& probes, Nearest<T> out) const {
  const auto& table = active_multiply_kernels();
  const auto measure = kernels_for<T>(table).distances;
  const auto& screen = kernels_for<T>(active_distance_kernels());
  const size_t depth = means_.cols, width = kernels_.panel_width;
  const size_t chunk =
      std::min(round_up(means_.rows, width),
               round_up(std::min<size_t>(table.cache_bytes / 4 / pairs_ + 1, 2048), width));

  Rounded rounded(*this, probes.rows);
  const auto left = rounded.fill(probes);
  const auto exact = in_rows(probes, rounded.scratch.data());
  const Buffer<float> products(std::min(kRowGroup, probes.rows) * chunk);
  const Buffer<T> bounds(chunk + depth);
  std::vector<typename Shortlist<T>::Entry> entries(probes.rows * out.count);
  const auto shortlist = [&](size_t i) { return Shortlist<T>(&entries[i * out.count], out.count); };
  for (size_t i = 0; i < probes.rows; ++i) shortlist(i).clear();

  for (size_t first = 0; first < means_.rows; first += chunk) {
    if (first > 0) check_interrupt();
    const size_t count = std::min(chunk, means_.rows - first);
    for (size_t i = 0; i < probes.rows; ++i) {
      if (i % kRowGroup == 0) {
        kernels_.multiply(
            {&left(i, 0), std::min(kRowGroup, probes.rows - i), pairs_, left.row_stride, 1},
            {&panels_[first * pairs_], count, width, width * pairs_}, products.data(), chunk,
            false);
      }
      auto best = shortlist(i);
      const T own = rounded.norms[i] * (1 - slack_) - 4 * kTiny<T> / slack_;
      const T least =
          screen.lower_bounds(&products[i % kRowGroup * chunk], count, 2 * rounded.units[i],
                              &units_[first], &norms_[first], bounds.data());
      if (least > best.worst() - own) continue;
      const auto next = [&](size_t from, T limit) {
        return screen.next_within(bounds.data(), from, count, limit);
      };
      const auto offer = [&](size_t j) {
        T distance;
        measure(&exact(i, 0), in_rows(means_.row_range(first + j, 1), &bounds[chunk]),
                weights_.data(), &distance);
        best.offer(distance, first + j);
      };
      // Measuring the likeliest means first lets the bound rule out most of the others.
      const T likely =
          first == 0 && out.count > 1 ? few_lowest(bounds.data(), count, out.count) : least;
      for (size_t j = 0; (j = next(j, likely)) < count; ++j) {
        offer(j);
        bounds[j] = std::numeric_limits<T>::infinity();
        if (out.count == 1) break;
      }
      const auto limit = [&] {
        return std::min(best.worst() - own, std::numeric_limits<T>::max());
      };
      for (size_t j = 0; (j = next(j, limit())) < count; ++j) offer(j);
    }
  }
  for (size_t i = 0; i < probes.rows; ++i) shortlist(i).write(out, i);
}

template <class T>
void wed_nearest(const Source<T>& probes, const Source<T>& means, std::vector<T> weights,
                 Nearest<T> out) {
  if (probes.rows > kFewRows) return WedIndex<T>(means, std::move(weights)).search(probes, out);
  const Buffer<T> distances(probes.rows * means.rows);
  squared_distances<T>(probes, means, weights.data(), 0, Part::whole, distances.data(),
                       [](T*, size_t, size_t, size_t) {});
  keep_least(contiguous_view<const T>(distances.data(), probes.rows, means.rows), out);
}

#define PALMCORE_INSTANTIATE(T)                            \
  template std::vector<T> inverse_scale(const Source<T>&); \
  template class WedIndex<T>;                              \
  template void wed_nearest(const Source<T>&, const Source<T>&, std::vector<T>, Nearest<T>);
PALMCORE_INSTANTIATE(float)
PALMCORE_INSTANTIATE(double)

}  // namespace palmcore::dense
