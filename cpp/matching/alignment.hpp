// How the moving code lies on the fixed one.
#pragma once

#include <algorithm>
#include <cmath>

#include "matching/agreement.hpp"
#include "matching/kernels.hpp"

namespace palmcore {

struct Step {
  int x, y;
};

inline bool on_grid(Step place) { return unsigned(place.x | place.y) < kFineSide; }

inline constexpr Pose kNoMovement{Pose::kOne, 0, 0, Pose::kOne, 0, 0};

struct Similarity {
  float value;
  bool in_doubt = false;  // The pair may owe it to marks that both pictures share.
  float most_proven = INFINITY;

  float proven() const { return in_doubt ? NAN : std::min(value, most_proven); }
};

struct Alignment {
  Pose pose;
  Step steps[kBlocks];  // How far each block moves beyond the pose, in fine cells.

  // The fixed fine cell under a moving one. It may lie outside the grid.
  Step place(int x, int y) const {
    const int twice_x = 2 * x + 1 - kFineSide, twice_y = 2 * y + 1 - kFineSide;
    const auto along = [&](int by_x, int by_y, int shift) {
      return ((((twice_x * by_x + twice_y * by_y) >> 1) + shift) >> 16) + kFineSide / 2;
    };
    const Step step = steps[y / 16 * 4 + x / 16];
    return {along(pose.xx, pose.xy, pose.x) + step.x, along(pose.yx, pose.yy, pose.y) + step.y};
  }
};

// From -kTurnSteps to kTurnSteps.
int turn_steps(const Pose& pose);

const AgreementTable& agreement_table(const Pose& pose);

// Reads the best shift of each block back from the maps that `pose` gave.
Alignment trace(const FineMaps& maps, const Pose& pose, int lattices);

// The least-squares affine pose through the moved blocks.
Pose refitted(const Alignment& alignment);

}  // namespace palmcore
