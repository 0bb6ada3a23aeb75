// The poses in which a probe is tried against the sketches.
//
// A view turns and scales the probe, which is then shifted by whole coarse cells. The quadrants'
// freedom within a window covers the turns and scales between the views.
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "search/kernels.hpp"

namespace palmcore {

// The usual poses find most crops of a palm. The others cost several times as much.
enum class Poses { usual, unusual };

// In coarse cells, the quadrants' own step included.
inline constexpr int kMostShift = 7;

struct Shift {
  int y, x;
  auto operator<=>(const Shift&) const = default;
};

struct Plan {
  std::vector<VoteStep> steps;
  std::vector<Window> windows;
};

struct Shifts {
  std::vector<Shift> all;  // Row by row.
  Plan quick, thorough;
};

struct View {
  static constexpr int kOne = 1024;
  int cos, sin;  // Of the turn, times the scale.
  int degrees;
  const Shifts* shifts;
  // Fine detail tells palms apart better than the main lines do, but only close to the right pose.
  bool sharpened;
};

std::span<const View> views(Poses poses);

}  // namespace palmcore
