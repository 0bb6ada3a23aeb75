#include "matching/hypotheses.hpp"

#include <cmath>

namespace palmcore {
namespace {

// Rounds one coordinate of each block to whole cells, after the common half-cell offset that loses
// least, and returns that offset.
int round_places(double along_x, double along_y, int* places) {
  const auto exact = [&](int block) {
    return 12 + along_x * (block % 4 * 8 - 12) + along_y * (block / 4 * 8 - 12);
  };
  double loss[2] = {};
  for (int half = 0; half < 2; ++half) {
    for (int block = 0; block < kBlocks; ++block) {
      loss[half] += std::abs(std::remainder(exact(block) + half / 2.0, 1.0));
    }
  }
  const int half = loss[1] < loss[0];
  for (int block = 0; block < kBlocks; ++block) {
    places[block] = int(std::floor(exact(block) + half / 2.0 + 0.5));
  }
  return half;
}

// Takes the scaled cosine and sine in 32nds. Steps of 4 change the blocks' spacing by a whole cell.
Hypothesis make(int cos, int sin) {
  constexpr int kUnit = Pose::kOne / 32;
  Hypothesis hypothesis{{cos * kUnit, -sin * kUnit, sin * kUnit, cos * kUnit, 0, 0},
                        {},
                        int(std::sqrt((cos - 32) * (cos - 32) + sin * sin) / 2)};
  int x[kBlocks], y[kBlocks];
  hypothesis.pose.x = round_places(cos / 32.0, -sin / 32.0, x) * Pose::kOne;
  hypothesis.pose.y = round_places(sin / 32.0, cos / 32.0, y) * Pose::kOne;
  for (int block = 0; block < kBlocks; ++block)
    hypothesis.places.corners[block] = std::uint16_t(BlockMaps::at(block, x[block], y[block]));
  hypothesis.places.turned = sin != 0;
  return hypothesis;
}

}  // namespace

const std::array<Hypothesis, 24> kHypotheses = {
    make(32, 0),  make(28, 0), make(36, 0),  make(32, 4), make(32, -4), make(28, 4),
    make(28, -4), make(36, 4), make(36, -4), make(26, 0), make(38, 0),  make(24, 0),
    make(40, 0),  make(32, 8), make(32, -8), make(24, 4), make(24, -4), make(40, 4),
    make(40, -4), make(28, 8), make(28, -8), make(36, 8), make(36, -8), make(44, 0)};

}  // namespace palmcore
