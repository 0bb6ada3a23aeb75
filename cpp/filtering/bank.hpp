// Banks of anisotropic filters, folded over their four quadrants.
//
// The filter at angle t is an even part (the same in all quadrants) plus an odd part (negated in
// two), and the filter at pi - t is the same even part minus the same odd part. So each part is
// one sum over a single quadrant, and two sums serve two angles.
#pragma once

#include <cstdint>
#include <vector>

namespace palmcore {

struct FilterShape {
  double alpha, beta;  // Widths across and along the line, in pixels.
  int radius, angles;
  bool zero_mean;
};

// Taps are laid out [row][word][sum]. A word is four bytes: one float, or two neighbouring int16.
// Even parts start at offset 0 from the centre; odd parts vanish there and start at offset 1.
template <class Tap>
struct PartsView {
  const Tap* taps;
  int sums, words;
};

template <class Tap>
struct BankView {
  PartsView<Tap> even, odd;
  int radius;
};

// One quadrant of each part: [part][row * (radius + 1) + column].
struct Quadrants {
  int radius;
  bool zero_mean;
  std::vector<std::vector<double>> even;  // Angles 0 to angles / 2.
  std::vector<std::vector<double>> odd;   // Angles 1 to (angles - 1) / 2.
};

// A dark line gives the largest response.
Quadrants anisotropic_quadrants(const FilterShape& shape);

template <class Tap>
class Bank {
 public:
  explicit Bank(const Quadrants& quadrants);

  BankView<Tap> view() const;
  // What the largest tap became. Integer taps are scaled so that 8-bit pixels cannot overflow.
  double largest_tap() const { return largest_tap_; }

 private:
  int radius_, even_sums_, odd_sums_;
  double largest_tap_;
  std::vector<Tap> even_, odd_;
};

}  // namespace palmcore
