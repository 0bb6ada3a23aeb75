#include "filtering/screen.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <type_traits>

#include "base/buffer.hpp"

namespace palmcore {
namespace {

// A response is at most the sum of the taps' magnitudes. This is 32 of float's rounding errors at
// that size. Over noise, steps and stripes at full contrast, no sum was off by more than 1.5.
constexpr double kRelativeMargin = 0x1p-19;

// One quadrant of the bank as [row][column][even sums, then odd sums].
template <class Tap>
std::vector<double> unpacked(const BankView<Tap>& bank) {
  constexpr int kStep = 4 / sizeof(Tap);
  std::vector<double> taps;
  const auto append = [&](const PartsView<Tap>& parts, int row, int col) {
    for (int sum = 0; sum < parts.sums; ++sum) {
      const int word = (row * parts.words + col / kStep) * parts.sums + sum;
      taps.push_back(row < 0 || col < 0 ? 0 : parts.taps[word * kStep + col % kStep]);
    }
  };
  for (int row = 0; row <= bank.radius; ++row) {
    for (int col = 0; col <= bank.radius; ++col) {
      append(bank.even, row, col);
      append(bank.odd, row - 1, col - 1);
    }
  }
  return taps;
}

// The largest sum of magnitudes of an even part plus that of an odd part, over all four quadrants.
double heaviest(const std::vector<double>& taps, int even_sums, int sums) {
  std::vector<double> weights(sums);
  for (std::size_t i = 0; i < taps.size(); ++i) weights[i % sums] += 4 * std::abs(taps[i]);
  double most[2] = {};
  for (int sum = 0; sum < sums; ++sum) {
    most[sum < even_sums] = std::max(most[sum < even_sums], weights[sum]);
  }
  return most[0] + most[1];
}

}  // namespace

template <class Tap>
Screen::Screen(const BankView<Tap>& bank, bool zero_sum, int length)
    : length_(length),
      radius_(bank.radius),
      angles_(1 + bank.even.sums + bank.odd.sums),
      ignores_level_(zero_sum && std::is_integral_v<Tap>) {
  const int sums = angles_ - 1, row_size = (radius_ + 1) * sums;
  const std::vector<double> taps = unpacked(bank);
  margin_ = float(kRelativeMargin * heaviest(taps, bank.even.sums, sums));
  std::vector<double> cosines(length), sines(length);
  for (int i = 0; i < length; ++i) {
    input_at_.push_back(std::uint8_t(fourier_input_at(i, length)));
    output_slot_.push_back(std::uint8_t(fourier_output_slot(i, length)));
    cosines[i] = 2 * std::cos(2 * std::numbers::pi * i / length) / length;
    sines[i] = 2 * std::sin(2 * std::numbers::pi * i / length) / length;
  }
  for (int index : input_at_) {
    // With the frequencies negated, a second forward transform is the inverse.
    const int frequency = length - index;
    std::vector<double> spectrum(row_size);
    for (int row = 0; row <= radius_; ++row) {
      const double cos = cosines[frequency * row % length], sin = sines[frequency * row % length];
      const double* from = taps.data() + row * row_size;
      for (int at = 0; at < row_size; at += sums) {
        for (int i = at; i < at + bank.even.sums; ++i) spectrum[i] += cos * from[i];
        for (int i = at + bank.even.sums; i < at + sums; ++i) spectrum[i] += sin * from[i];
      }
    }
    // Folding counts the centre column twice, but the screen reads it once.
    for (int sum = 0; sum < sums; ++sum) spectrum[sum] *= 2;
    taps_.insert(taps_.end(), spectrum.begin(), spectrum.end());
  }
}

template Screen::Screen(const BankView<std::int16_t>&, bool, int);
template Screen::Screen(const BankView<float>&, bool, int);

ScreenView Screen::view() const {
  return {length_, radius_,      angles_,          ignores_level_,
          margin_, taps_.data(), input_at_.data(), output_slot_.data()};
}

std::size_t Screen::scratch_size(int cols) const {
  return 2 * (length_ + 1) * (16 * angles_ + round_up(cols / 2 + 2 * radius_, 16));
}

}  // namespace palmcore
