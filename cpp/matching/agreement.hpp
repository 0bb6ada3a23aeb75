// How much two cells agree, as tables for byte shuffles.
#pragma once

#include <cstdint>

#include "matching/code.hpp"

namespace palmcore {

// Turns between the two palms are told apart in steps of 5 degrees, to 30 either way.
inline constexpr int kTurnSteps = 6;
// No agreement is larger than this, so sixteen add up within a byte.
inline constexpr int kMostAgreement = 7;

// Indexed by the moving cell. Unrelated cells agree by 0 on average; masked cells by 0 exactly.
struct alignas(64) AgreementTable {
  std::int8_t whole[kCellValues][kCellValues];  // Then by the fixed cell.
  std::int8_t halves[kCellValues][2][16];       // Then by its low three bits, or its high three.
  float weights[kCellValues][kOrientations];    // What each sign of the fixed cell is worth.
};

const AgreementTable& agreement_table(int turn_steps = 0);

}  // namespace palmcore
