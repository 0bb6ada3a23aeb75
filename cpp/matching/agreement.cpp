#include "matching/agreement.hpp"

#include <algorithm>
#include <cmath>

namespace palmcore {
namespace {

// Neighbouring filters overlap, and a dark spot excites all six, so counting equal bits counts the
// same evidence several times. Taking these shares out first about halves the impostors' spread.
// The coarse search counts plainly, because that bears an unknown turn and scale better.
constexpr double kNeighbourShare = 0.25, kMeanShare = 0.5, kGain = 1.2;

double sign(int cell, int orientation) {
  return cell >> (orientation + 2 * kOrientations) % kOrientations & 1 ? 1 : -1;
}

double weight(int cell, int orientation) {
  double mean = 0;
  for (int k = 0; k < kOrientations; ++k) mean += sign(cell, k) / kOrientations;
  return sign(cell, orientation) - kMeanShare * mean -
         kNeighbourShare * (sign(cell, orientation - 1) + sign(cell, orientation + 1));
}

void fill(AgreementTable& table, int turn_steps) {
  const int whole_turns = turn_steps < 0 ? -1 : 0;
  const double part = double(turn_steps) / kTurnSteps - whole_turns;
  const double gain = kGain / std::sqrt(part * part + (1 - part) * (1 - part));
  for (int moving = 0; moving < kCellValues; ++moving) {
    if (moving == kMasked) continue;
    float* weights = table.weights[moving];
    for (int k = 0; k < kOrientations; ++k) {
      weights[k] = float(gain * ((1 - part) * weight(moving, k - whole_turns) +
                                 part * weight(moving, k - whole_turns - 1)));
    }
    auto& halves = table.halves[moving];
    for (int half = 0; half < 2; ++half) {
      for (int bits = 0; bits < 8; ++bits) {
        double sum = 0;
        for (int k = 0; k < 3; ++k) sum += weights[3 * half + k] * sign(bits, k);
        const long room = half ? kMostAgreement - *std::max_element(halves[0], halves[0] + 8) : 4;
        halves[half][bits] = std::int8_t(std::clamp(std::lround(sum), -room, room));
      }
    }
    for (int fixed = 0; fixed < kCellValues; ++fixed) {
      if (fixed != kMasked)
        table.whole[moving][fixed] = halves[0][fixed % 8] + halves[1][fixed / 8];
    }
  }
}

// Built on loading: a lock around lazy construction could be held at the moment of a fork.
struct Tables {
  AgreementTable by_turn[2 * kTurnSteps + 1] = {};
  Tables() {
    for (int turn = -kTurnSteps; turn <= kTurnSteps; ++turn) fill(by_turn[turn + kTurnSteps], turn);
  }
};
const Tables tables;

}  // namespace

const AgreementTable& agreement_table(int turn_steps) {
  return tables.by_turn[turn_steps + kTurnSteps];
}

}  // namespace palmcore
