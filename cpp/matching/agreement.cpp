#include "matching/agreement.hpp"

#include <algorithm>
#include <cmath>

namespace palmcore {
namespace {

struct Weighting {
  double neighbour_share, mean_share, gain;
};

// Neighbouring filters overlap, and a dark spot excites all six, so counting equal bits counts the
// same evidence several times. Taking these shares out first about halves the impostors' spread.
constexpr Weighting kWhitened{0.25, 0.5, 1.2};
// Plain counting bears an unknown turn and scale better, so it serves the search for them.
constexpr Weighting kPlain{0, 0, 1};

double sign(int cell, int orientation) {
  return cell >> (orientation + 2 * kOrientations) % kOrientations & 1 ? 1 : -1;
}

double weight(const Weighting& weighting, int cell, int orientation) {
  double mean = 0;
  for (int k = 0; k < kOrientations; ++k) mean += sign(cell, k) / kOrientations;
  return sign(cell, orientation) - weighting.mean_share * mean -
         weighting.neighbour_share * (sign(cell, orientation - 1) + sign(cell, orientation + 1));
}

void fill(AgreementTable& table, const Weighting& weighting, int turn_steps) {
  const int whole_turns = turn_steps < 0 ? -1 : 0;
  const double part = double(turn_steps) / kTurnSteps - whole_turns;
  const double gain = weighting.gain / std::sqrt(part * part + (1 - part) * (1 - part));
  for (int moving = 0; moving < kCellValues; ++moving) {
    if (moving == kMasked) continue;
    float* weights = table.weights[moving];
    for (int k = 0; k < kOrientations; ++k) {
      weights[k] = float(gain * ((1 - part) * weight(weighting, moving, k - whole_turns) +
                                 part * weight(weighting, moving, k - whole_turns - 1)));
    }
    std::int8_t* halves = table.halves[moving];
    for (int half = 0; half < 2; ++half) {
      for (int bits = 0; bits < 8; ++bits) {
        double sum = 0;
        for (int k = 0; k < 3; ++k) sum += weights[3 * half + k] * sign(bits, k);
        const long room = half ? kMostAgreement - *std::max_element(halves, halves + 8) : 4;
        halves[8 * half + bits] = std::int8_t(std::clamp(std::lround(sum), -room, room));
      }
    }
    for (int fixed = 0; fixed < kCellValues; ++fixed) {
      if (fixed != kMasked) table.whole[moving][fixed] = halves[fixed % 8] + halves[8 + fixed / 8];
    }
  }
}

// Built on loading: a lock around lazy construction could be held at the moment of a fork.
struct Tables {
  AgreementTable plain = {}, by_turn[2 * kTurnSteps + 1] = {};
  Tables() {
    fill(plain, kPlain, 0);
    for (int turn = -kTurnSteps; turn <= kTurnSteps; ++turn)
      fill(by_turn[turn + kTurnSteps], kWhitened, turn);
  }
};
const Tables tables;

}  // namespace

const AgreementTable& agreement_table(int turn_steps) {
  return tables.by_turn[std::clamp(turn_steps, -kTurnSteps, kTurnSteps) + kTurnSteps];
}

const AgreementTable& plain_agreement_table() { return tables.plain; }

}  // namespace palmcore
