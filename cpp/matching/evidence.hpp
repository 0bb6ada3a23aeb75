// What tells one palm from two that share marks: dirt, an overlay, a shadow or a stencil.
//
// One palm agrees with itself best where its strokes are strongest. Two palms under one mark agree
// where their own strokes are weak, and contradict each other at their creases.
#pragma once

#include <array>

#include "matching/chart.hpp"
#include "matching/overlay.hpp"

namespace palmcore {

inline constexpr int kPairMeasures = 15, kPalmMeasures = 32 + kLooks;
// The pair's measures, then for each measure of a palm the lesser and the greater of the two.
using Measures = std::array<float, kPairMeasures + 2 * kPalmMeasures>;

inline constexpr int kBothHaveStrokes = 0, kStillShare = 5;  // Their places among the measures.

struct Evidence {
  Measures measures;
  Chart chart;
};

// At least one of the two must have strokes.
Evidence gather_evidence(Palm fixed, Palm moving, const Alignment& alignment, const Overlay& laid);

}  // namespace palmcore
