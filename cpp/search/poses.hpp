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

// The usual poses find most crops of a palm. The unusual cost several times as much. `one_way` has
// one of every two unusual poses that undo each other, which is enough if each of a pair of palms
// looks for the other.
enum class Poses { usual, unusual, one_way };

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

// Fine detail tells palms apart better than the main lines do, but only close to the right pose.
// Where the poses that are tried lie far apart, a soft probe falls between them less often.
enum class Focus { soft, plain, sharp };

struct View {
  static constexpr int kOne = 1024;
  int cos, sin;  // Of the turn, times the scale.
  int degrees;
  const Shifts* shifts;
  Focus focus;
};

std::span<const View> views(Poses poses);

}  // namespace palmcore
