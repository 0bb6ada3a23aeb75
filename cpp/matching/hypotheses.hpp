// The scales and turns that the coarse search tries.
#pragma once

#include <array>

#include "matching/kernels.hpp"

namespace palmcore {

struct Hypothesis {
  Pose pose;
  BlockPlaces places;
  int handicap;  // Votes to make up, since most pairs differ little in scale and turn.
};

// Scales from 0.75 to 1.38 and turns to 16 degrees.
extern const std::array<Hypothesis, 24> kHypotheses;

}  // namespace palmcore
