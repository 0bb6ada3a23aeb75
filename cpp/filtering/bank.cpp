#include "filtering/bank.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <type_traits>

#include "base/parallel.hpp"

namespace palmcore {
namespace {

using Quadrant = std::vector<double>;

template <class Tap>
constexpr int kTapsAWord = 4 / sizeof(Tap);

template <class Tap>
int words_for(int taps) {
  return (taps + kTapsAWord<Tap> - 1) / kTapsAWord<Tap>;
}

// Rounds to whole numbers that sum to zero, so that a flat patch gives exactly no response.
void round_to_zero_sum(Quadrant& taps) {
  std::vector<std::pair<long, std::size_t>> remainders;
  double sum = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const double whole = std::floor(taps[i]);
    // Coarse keys keep mirrored taps in one order whatever the last bit of exp() is.
    remainders.emplace_back(-std::lround((taps[i] - whole) * 1024), i);
    sum += taps[i] = whole;
  }
  std::sort(remainders.begin(), remainders.end());
  for (std::size_t i = 0; i < taps.size() && sum < 0; ++i, ++sum) ++taps[remainders[i].second];
}

template <class Tap>
std::vector<Tap> lay_out(std::vector<Quadrant> parts, int radius, int first, double scale,
                         bool zero_sum) {
  const int side = radius + 1, words = words_for<Tap>(side - first), step = kTapsAWord<Tap>;
  std::vector<Tap> taps((side - first) * words * parts.size() * step);
  for (std::size_t sum = 0; sum < parts.size(); ++sum) {
    for (double& tap : parts[sum]) tap *= scale;
    if (std::is_integral_v<Tap> && zero_sum) round_to_zero_sum(parts[sum]);
    for (int row = 0; row < side - first; ++row) {
      for (int col = 0; col < side - first; ++col) {
        const double tap = parts[sum][(row + first) * side + col + first];
        taps[((row * words + col / step) * parts.size() + sum) * step + col % step] =
            Tap(std::is_integral_v<Tap> ? std::round(tap) : tap);
      }
    }
  }
  return taps;
}

}  // namespace

Quadrants anisotropic_quadrants(const FilterShape& shape) {
  const int side = shape.radius + 1;
  // Folding counts the centre row and column twice.
  const auto share = [side](int i) { return (i < side ? 0.5 : 1.0) * (i % side ? 1.0 : 0.5); };
  Quadrants quadrants{shape.radius, shape.zero_mean, {}, {}};
  for (int angle = 0; 2 * angle <= shape.angles; ++angle) {
    check_interrupt();
    const double turn = angle * std::numbers::pi / shape.angles;
    const double cos = std::cos(turn), sin = std::sin(turn);
    const auto filter = [&](int x, int y) {
      const double u = (x * cos + y * sin) / shape.alpha, v = (y * cos - x * sin) / shape.beta;
      return (4 * u * u - 2) * std::exp(-u * u - v * v);
    };
    Quadrant even(side * side), odd(side * side);
    for (int i = 0; i < side * side; ++i) {
      const double right = filter(i % side, i / side), left = filter(-(i % side), i / side);
      even[i] = share(i) * (right + left) / 2;
      odd[i] = (right - left) / 2;
    }
    if (shape.zero_mean) {
      const double mean =
          std::accumulate(even.begin(), even.end(), 0.0) / ((side - 0.5) * (side - 0.5));
      for (int i = 0; i < side * side; ++i) even[i] -= share(i) * mean;
    }
    quadrants.even.push_back(even);
    if (angle > 0 && 2 * angle < shape.angles) quadrants.odd.push_back(odd);
  }
  return quadrants;
}

template <class Tap>
Bank<Tap>::Bank(const Quadrants& quadrants)
    : radius_(quadrants.radius),
      even_sums_(int(quadrants.even.size())),
      odd_sums_(int(quadrants.odd.size())) {
  double peak = 1e-300, weight = 1e-300;
  for (const auto* parts : {&quadrants.even, &quadrants.odd}) {
    for (const Quadrant& part : *parts) {
      double part_weight = 0;
      for (double tap : part) {
        peak = std::max(peak, std::abs(tap));
        part_weight += std::abs(tap);
      }
      weight = std::max(weight, part_weight);
    }
  }
  // A zero-sum part reaches only half of its weight. Two parts add, each over four pixels.
  const double worst_response = 2 * 4 * 255 * weight * (quadrants.zero_mean ? 0.5 : 1);
  const double scale =
      std::is_integral_v<Tap> ? std::min(32000 / peak, 2e9 / worst_response) : 1 / peak;
  largest_tap_ = peak * scale;
  even_ = lay_out<Tap>(quadrants.even, radius_, 0, scale, quadrants.zero_mean);
  odd_ = lay_out<Tap>(quadrants.odd, radius_, 1, scale, false);
}

template <class Tap>
BankView<Tap> Bank<Tap>::view() const {
  return {{even_.data(), even_sums_, words_for<Tap>(radius_ + 1)},
          {odd_.data(), odd_sums_, words_for<Tap>(radius_)},
          radius_};
}

template class Bank<std::int16_t>;
template class Bank<float>;

}  // namespace palmcore
