#include "dense/distances.hpp"

#include "dense/lanes.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

template <class T>
bool from_products(T* values, size_t count, T norm, const T* norms, T ratio, T floor) {
  Vec<T> least{};
  for_vectors<T>(count, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    const auto both = norm + load_first(norms + at, lanes);
    const auto distance = max(both - T(2) * load_first(values + at, lanes), Vec<T>{});
    const auto result = distance < ratio * both - floor ? splat(T(-1)) : distance;
    least = min(least, result);
    store_first(values + at, result, lanes);
  });
  return any(least < 0);
}

template <class T>
void quantize(const T* __restrict values, size_t count, T factor, std::int16_t* __restrict out) {
  // Conversion truncates, which rounds down once the value is positive.
  for (size_t j = 0; j < count; ++j)
    out[j] = std::int16_t(int(values[j] * factor + T(32768.5)) - 32768);
}

template <class T>
T lower_bounds(const float* products, size_t count, T unit, const T* units, const T* norms,
               T* bounds) {
  const auto infinity = splat(T(__builtin_inf()));
  auto least = infinity;
  for_vectors<T>(count, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    const auto bound = load_first(norms + at, lanes) -
                       unit * load_first(units + at, lanes) * load_widened<T>(products + at, lanes);
    store_first(bounds + at, bound, lanes);
    least = min(least, lanes == kLanes<T>             ? bound
                       : lane_numbers<T>() < T(lanes) ? bound
                                                      : infinity);
  });
  return reduce<T>(least, [](auto a, auto b) { return min(a, b); });
}

template <class T>
size_t next_within(const T* values, size_t start, size_t count, T limit) {
  constexpr size_t kStep = kLanes<T>;
  for (; start + 2 * kStep <= count; start += 2 * kStep) {
    if (any(min(load(values + start), load(values + start + kStep)) <= limit)) break;
  }
  for (; start < count; start += kStep) {
    const size_t lane =
        first_set<T>(load_first(values + start, min(kStep, count - start)) <= limit);
    if (lane < kStep) return min(start + lane, count);
  }
  return count;
}

template <class T>
constexpr dense::DistanceKernels<T> kKernels = {from_products<T>, quantize<T>, lower_bounds<T>,
                                                next_within<T>};

}  // namespace

const dense::DistanceTable distance_kernels = {kKernels<float>, kKernels<double>};

}  // namespace palmcore::PALMCORE_ISA
