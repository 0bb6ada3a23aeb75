#include "sparse/kernels.hpp"

#include <utility>

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using std::size_t;
using std::uint32_t;
using Floats = Vec<float>;
using Doubles = Vec<double>;
constexpr int kFloats = kLanes<float>;
constexpr int kDoubles = kLanes<double>;
constexpr float kInfinity = __builtin_inff();

// The sums of neighbouring lanes of a, then those of b.
template <class V, int... Lane>
PALMCORE_INLINE V add_pairs(V a, V b, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(a, b, (2 * Lane)...) +
         __builtin_shufflevector(a, b, (2 * Lane + 1)...);
}

template <class V>
PALMCORE_INLINE V add_pairs(V a, V b) {
  return add_pairs(a, b, std::make_integer_sequence<int, sizeof a / sizeof a[0]>{});
}

// The products of `Count` atoms with the residual, each still spread over kFloats / Count lanes.
template <int Count>
PALMCORE_INLINE Floats correlate(PackedAtoms atoms, const uint32_t* which, const float* residual) {
  if constexpr (Count > 4) {
    const Floats first = correlate<Count / 2>(atoms, which, residual);
    return add_pairs(first, correlate<Count / 2>(atoms, which + Count / 2, residual));
  } else {
    const float* rows[4];
    for (int i = 0; i < 4; ++i) rows[i] = atoms.values + which[i] * atoms.stride;
    Floats sums[4] = {};
    for (size_t at = 0; at < atoms.stride; at += kFloats) {
      const Floats part = load(residual + at);
      for (int i = 0; i < 4; ++i) sums[i] += load(rows[i] + at) * part;
    }
    return add_pairs(add_pairs(sums[0], sums[1]), add_pairs(sums[2], sums[3]));
  }
}

// Tracks, lane by lane, the largest value offered and where it was.
template <class T>
struct Largest {
  using Places = decltype(Vec<T>{} < Vec<T>{});
  Vec<T> values = splat<T>(-kInfinity);
  Places starts = {};

  PALMCORE_INLINE void offer(Vec<T> offered, size_t start) {
    starts = offered > values ? Places{} + int(start) : starts;
    values = max(offered, values);
  }
  PALMCORE_INLINE T value() const {
    return reduce<T>(values, [](auto a, auto b) { return max(a, b); });
  }
  PALMCORE_INLINE size_t position() const {
    Places places = starts;
    for (int lane = 0; lane < kLanes<T>; ++lane) places[lane] += lane;
    places = values == value() ? places : Places{} + INT32_MAX;
    using Place = decltype(+places[0]);
    return size_t(reduce<Place>(places, [](auto a, auto b) { return min(a, b); }));
  }
};

size_t price(PackedAtoms atoms, const uint32_t* which, size_t count, const float* residual,
             float lam, float* excess) {
  Largest<float> largest;
  for (size_t at = 0; at < count; at += kFloats) {
    const Floats products = correlate<kFloats>(atoms, which + at, residual);
    const Floats over = max(products, -products) - lam * load(atoms.costs + at);
    store(excess + at, over);
    largest.offer(over, at);
  }
  return largest.position();
}

size_t count_above(const float* values, size_t count, float threshold) {
  Vec<int> tally = {};
  for (size_t at = 0; at < count; at += kFloats) tally -= load(values + at) > threshold;
  return size_t(sum_lanes<int>(tally));
}

size_t shortlist(const float* values, size_t count, float low, float high, size_t wanted,
                 uint32_t* positions) {
  for (int halving = 0; halving < 12; ++halving) {
    const float middle = (low + high) / 2;
    const size_t above = count_above(values, count, middle);
    (above > wanted ? low : high) = middle;
    if (above <= wanted && above + kLineFloats > wanted) break;
  }
  size_t found = 0;
  for (size_t at = 0; at < count && found < wanted; ++at) {
    positions[found] = uint32_t(at);
    found += values[at] > high;
  }
  return found;
}

PALMCORE_INLINE float dot_floats(const float* a, const float* b, size_t length) {
  Floats even = {}, odd = {};
  size_t at = 0;
  for (; at + 2 * kFloats <= length; at += 2 * kFloats) {
    even += load(a + at) * load(b + at);
    odd += load(a + at + kFloats) * load(b + at + kFloats);
  }
  if (at < length) even += load(a + at) * load(b + at);
  return sum_lanes<float>(even + odd);
}

float sweep(PackedAtoms atoms, const uint32_t* which, size_t count, float lam, double* x,
            float* residual) {
  float largest = 0;
  for (size_t i = 0; i < count; ++i) {
    const float* atom = atoms.values + which[i] * atoms.stride;
    const double free = x[i] + dot_floats(atom, residual, atoms.stride);
    const double limit = lam * atoms.costs[i], shrunk = free - max(-limit, min(free, limit));
    const float step = float(shrunk - x[i]);
    x[i] = shrunk;
    if (step == 0) continue;
    largest = max(largest, __builtin_fabsf(step));
    for (size_t at = 0; at < atoms.stride; at += kFloats) {
      store(residual + at, load(residual + at) - step * load(atom + at));
    }
  }
  return largest;
}

double dot(const double* a, const double* b, size_t length) {
  Doubles sums[kLineDoubles / kDoubles] = {};
  for (size_t at = 0; at < length;) {
    for (Doubles& sum : sums) {
      sum += load(a + at) * load(b + at);
      at += kDoubles;
    }
  }
  Doubles total = {};
  for (Doubles sum : sums) total += sum;
  return sum_lanes<double>(total);
}

void add_scaled(const double* a, double factor, const double* b, size_t length, double* out) {
  for (size_t at = 0; at < length; at += kDoubles) {
    store(out + at, load(a + at) + factor * load(b + at));
  }
}

template <int Count>
PALMCORE_INLINE void deflate_by(BasisRows rows, size_t first, size_t offset, size_t length,
                                const double* probe, double* out) {
  for (; first + Count <= rows.count; first += Count) {
    const double* block = rows.values + first * rows.stride;
    Doubles sums[Count] = {};
    for (size_t at = 0; at < length; at += kDoubles) {
      const Doubles part = load(probe + at);
      for (int i = 0; i < Count; ++i) sums[i] += load(block + i * rows.stride + offset + at) * part;
    }
    for (Doubles& sum : sums) sum = splat(sum_lanes<double>(sum));
    for (size_t at = 0; at < rows.width; at += kDoubles) {
      Doubles part = load(out + at);
      for (int i = 0; i < Count; ++i) part -= sums[i] * load(block + i * rows.stride + at);
      store(out + at, part);
    }
  }
  if constexpr (Count > 1) deflate_by<Count / 2>(rows, first, offset, length, probe, out);
}

void deflate(BasisRows rows, size_t offset, size_t length, const double* probe, double* out) {
  deflate_by<8>(rows, 0, offset, length, probe, out);
}

// Givens rotations against a running weighted sum of the rows, which stays in registers.
struct Rotations {
  const double *weight, *keep, *take;
  double inverse_norm;
};

template <int Count>
PALMCORE_INLINE void rotate_columns(BasisRows rows, size_t at, Rotations by, double* removed) {
  for (; at + Count * kDoubles <= rows.width; at += Count * kDoubles) {
    double* above = rows.values + at;
    Doubles sums[Count];
    for (int i = 0; i < Count; ++i) sums[i] = by.weight[0] * load(above + i * kDoubles);
    for (size_t row = 1; row < rows.count; ++row, above += rows.stride) {
      const double weight = by.weight[row], keep = by.keep[row], take = by.take[row];
      for (int i = 0; i < Count; ++i) {
        const Doubles part = load(above + rows.stride + i * kDoubles);
        store(above + i * kDoubles, keep * part - take * sums[i]);
        sums[i] += weight * part;
      }
    }
    for (int i = 0; i < Count; ++i) store(removed + at + i * kDoubles, by.inverse_norm * sums[i]);
  }
  if constexpr (Count > 1) rotate_columns<Count / 2>(rows, at, by, removed);
}

void rotate_out(BasisRows rows, size_t column, double* scratch, double* removed) {
  double* __restrict weight = scratch;
  double* __restrict keep = scratch + rows.count;
  double* __restrict take = scratch + 2 * rows.count;
  double squares = 0;
  for (size_t row = 0; row < rows.count; ++row) {
    weight[row] = rows.values[row * rows.stride + column];
    keep[row] = squares;
    squares += weight[row] * weight[row];
  }
  for (size_t row = 1; row < rows.count; ++row) {
    const double scale = 1 / __builtin_sqrt(keep[row] * (keep[row] + weight[row] * weight[row]));
    keep[row] *= scale;
    take[row] = weight[row] * scale;
  }
  rotate_columns<kVectorRegisters / 4>(rows, 0, {weight, keep, take, 1 / __builtin_sqrt(squares)},
                                       removed);
  for (size_t row = 0; row + 1 < rows.count; ++row) rows.values[row * rows.stride + column] = 0;
}

size_t first_to_vanish(const double* x, const double* rate, size_t length, double floor) {
  Largest<double> soonest;
  for (size_t at = 0; at < length; at += kDoubles) {
    const Doubles speed = load(rate + at);
    soonest.offer(speed > floor ? -load(x + at) / speed : splat<double>(-kInfinity), at);
  }
  return soonest.value() > -kInfinity ? soonest.position() : length;
}

}  // namespace

const SparseKernels sparse_kernels = {price,      shortlist, sweep,      dot,
                                      add_scaled, deflate,   rotate_out, first_to_vanish};

}  // namespace palmcore::PALMCORE_ISA
