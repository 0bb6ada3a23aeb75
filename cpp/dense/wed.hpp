// The nearest means by weighted Euclidean distance.
#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "dense/multiply.hpp"
#include "dense/source.hpp"

namespace palmcore::dense {

// 1 / scale for a row of deviations, and 0 where one is zero. Refuses negative values.
template <class T>
std::vector<T> inverse_scale(const Source<T>& scale);

// A row a probe, nearest first; the lower index wins a tie.
template <class T>
struct Nearest {
  std::size_t count;
  std::int64_t* indices;
  T* distances;
};

// Holds the means rounded to 16 bits. Their products with a probe bound every distance from below,
// and only means that the bound cannot rule out are measured, so the result is exact.
template <class T>
class WedIndex {
 public:
  // The memory of `means` must outlive the index. Both calls throw NotFinite.
  WedIndex(const Source<T>& means, std::vector<T> weights);
  void search(const Source<T>& probes, Nearest<T> out) const;

  const Source<T>& means() const { return means_; }

 private:
  struct Rounded;

  void search_rows(const Source<T>& probes, Nearest<T> out) const;

  Source<T> means_;
  std::vector<T> weights_, origin_;
  const MultiplyKernels<Pair, float>& kernels_;  // The panels' width belongs to these.
  std::size_t pairs_;
  T slack_;
  Buffer<Pair> panels_;
  std::vector<T> norms_, units_;
};

// The same result as an index gives, without one where the probes are too few to repay it.
template <class T>
void wed_nearest(const Source<T>& probes, const Source<T>& means, std::vector<T> weights,
                 Nearest<T> out);

}  // namespace palmcore::dense
