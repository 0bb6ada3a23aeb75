#include "matching/camera.hpp"

#include <algorithm>
#include <complex>
#include <optional>

namespace palmcore {
namespace {

struct Place {
  std::complex<double> centre, across, down;

  // A step in the picture, in edges of the crop.
  std::complex<double> in_edges(std::complex<double> step) const {
    return std::complex(cross(step, down), cross(across, step)) / cross(across, down);
  }
  static double cross(std::complex<double> a, std::complex<double> b) {
    return a.real() * b.imag() - a.imag() * b.real();
  }
};

std::optional<Place> place_of(const Strokes* strokes) {
  if (!strokes) return {};
  const auto number = [strokes](int i) {
    const std::uint8_t* bytes = strokes->place[i];
    return double(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | bytes[3] << 24);
  };
  const std::complex corner(number(0), number(1)), across(number(2), number(3)),
      down(number(4), number(5));
  if (Place::cross(across, down) == 0) return {};
  return Place{corner + (across + down) / 2.0, across, down};
}

}  // namespace

Pose camera_pose(const Strokes* fixed, const Strokes* moving) {
  const auto to = place_of(fixed), from = place_of(moving);
  if (!to || !from) return kNoMovement;
  const auto across = to->in_edges(from->across), down = to->in_edges(from->down),
             shift = to->in_edges(from->centre - to->centre);
  // Beyond two crops nothing overlaps.
  const auto scaled = [](double value, int unit) {
    return int(std::clamp(value, -2.0, 2.0) * unit * Pose::kOne);
  };
  return {scaled(across.real(), 1),        scaled(down.real(), 1),
          scaled(across.imag(), 1),        scaled(down.imag(), 1),
          scaled(shift.real(), kFineSide), scaled(shift.imag(), kFineSide)};
}

}  // namespace palmcore
