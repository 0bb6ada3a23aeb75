// Squared Euclidean distances between the rows of two matrices.
#pragma once

#include <vector>

#include "base/isa.hpp"
#include "dense/products.hpp"

namespace palmcore {
namespace dense {

// When distances use the folded product. Tests and benchmarks force it, on any processor.
enum class Folding { where_faster, always, never };
void set_folding(Folding choice);

// A point near the rows, about which their products lose least to rounding.
template <class T>
std::vector<T> central_point(const Source<T>& rows);

// Throws NotFinite unless distances between such rows are sure to be finite.
template <class T>
T squared_norm(const T* row, std::size_t count);

// out[i, j] = |(a[i] - b[j]) * weights|^2, where `weights` may be null. They come from inner
// products, and any that cancellation would spoil is summed again directly, unless the rows'
// squared norms are below `scale`. Throws NotFinite.
template <class T>
void squared_distances(const Source<T>& a, const Source<T>& b, const T* weights, T scale, Part part,
                       T* out, const Finish<T>& finish);

// The same, with every distance summed directly. That is slower for all but a few rows.
template <class T>
void direct_distances(const Source<T>& a, const Source<T>& b, const T* weights, T* out,
                      const Finish<T>& finish);

template <class T>
struct DistanceKernels {
  // Turns products into distances. Those below ratio * (norm + norms[j]) - floor become -1, and the
  // result tells whether there are any.
  bool (*from_products)(T* values, std::size_t count, T norm, const T* norms, T ratio, T floor);
  // Rounds values * factor to 16 bits.
  void (*quantize)(const T* values, std::size_t count, T factor, std::int16_t* out);
  // bounds[j] = norms[j] - unit * units[j] * products[j]. Returns the least.
  T (*lower_bounds)(const float* products, std::size_t count, T unit, const T* units,
                    const T* norms, T* bounds);
  // The first index from `start` whose value is at most `limit`, or `count`.
  std::size_t (*next_within)(const T* values, std::size_t start, std::size_t count, T limit);
};

struct DistanceTable {
  DistanceKernels<float> float32;
  DistanceKernels<double> float64;
};

}  // namespace dense

PALMCORE_KERNEL_TABLE(dense::DistanceTable, distance_kernels)

}  // namespace palmcore
