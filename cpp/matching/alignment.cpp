#include "matching/alignment.hpp"

#include <algorithm>
#include <cmath>

namespace palmcore {
namespace {

// The best shift of a map within `reach` steps of `from`, each step costing `penalty`.
Step best_near(const std::int16_t* map, Step from, int reach, int penalty) {
  Step best = from;
  int most = map[from.y * kWindow + from.x];
  for (int y = std::max(from.y - reach, 0); y <= std::min(from.y + reach, kWindow - 1); ++y) {
    for (int x = std::max(from.x - reach, 0); x <= std::min(from.x + reach, kWindow - 1); ++x) {
      const int value =
          map[y * kWindow + x] - penalty * (std::abs(x - from.x) + std::abs(y - from.y));
      if (value > most) most = value, best = {x, y};
    }
  }
  return best;
}

}  // namespace

int turn_steps(const Pose& pose) {
  // Small turns are close to their tangent: 11.3 steps of 5 degrees to one.
  const int steps = int(std::lround(11.3 * (pose.yx - pose.xy) / (pose.xx + pose.yy)));
  return std::clamp(steps, -kTurnSteps, kTurnSteps);
}

const AgreementTable& agreement_table(const Pose& pose) {
  return agreement_table(turn_steps(pose));
}

Alignment trace(const FineMaps& maps, const Pose& pose, int lattices) {
  const int penalty = kStepPenalty * lattices;
  const auto whole =
      best_near(maps.values + FineMaps::kTotalAt, {kWindowOrigin, kWindowOrigin}, kWindow, 0);
  Step quadrants[4];
  for (int i = 0; i < 4; ++i)
    quadrants[i] =
        best_near(maps.values + FineMaps::kQuadrantsAt + i * kFineShifts, whole, 2, penalty);
  Alignment alignment{pose, {}};
  for (int block = 0; block < kBlocks; ++block) {
    const auto step = best_near(maps.values + FineMaps::kBlocksAt + block * kFineShifts,
                                quadrants[block / 8 * 2 + block % 4 / 2], 1, penalty);
    alignment.steps[block] = {step.x - kWindowOrigin, step.y - kWindowOrigin};
  }
  return alignment;
}

Pose refitted(const Alignment& alignment) {
  constexpr int kSpread = 5120;  // The sum of a coordinate's squares over the block centres.
  Pose pose = alignment.pose;
  for (int block = 0; block < kBlocks; ++block) {
    const int x = block % 4 * 16 - 24, y = block / 4 * 16 - 24;
    const int dx = alignment.steps[block].x * Pose::kOne,
              dy = alignment.steps[block].y * Pose::kOne;
    pose.xx += dx * x / kSpread, pose.xy += dx * y / kSpread, pose.x += dx / kBlocks;
    pose.yx += dy * x / kSpread, pose.yy += dy * y / kSpread, pose.y += dy / kBlocks;
  }
  return pose;
}

}  // namespace palmcore
