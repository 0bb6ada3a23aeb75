// Written by scripts/fit_matcher.py.
#pragma once

namespace palmcore {

// clang-format off
// A constant, and the weights of a palm's smoothness and drift.
inline constexpr float kChance[3] = {0.89301, 0.06525, 1.43779};
// clang-format on

}  // namespace palmcore
