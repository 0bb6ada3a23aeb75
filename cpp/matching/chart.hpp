// A map of two aligned codes for the proof's network: what each shows in every place, and what
// they share there.
#pragma once

#include <array>
#include <cstdint>

#include "matching/alignment.hpp"
#include "matching/strokes.hpp"

namespace palmcore {

struct Palm {
  const Code& code;
  const Strokes* strokes;
};

inline constexpr int kChartChannels = 32;

// The channels of each coarse cell of the moving code. chart.cpp defines the terms, and
// scripts/network.py depends on the order.
//    0 to  7  The moving fine cells' darkness, its size, line (2) and grain (2); and both levels.
//    8 to 15  The same of the fixed code.
//   16 to 23  Each coarse cell's darkness and direction (2), their agreement, the fine cells used.
//   24 to 31  What the fine cells share (6), their agreement, and whether the picture lay still.
using Chart = std::array<std::int16_t, kCoarseCells * kChartChannels>;

Chart draw_chart(Palm fixed, Palm moving, const Alignment& alignment);

}  // namespace palmcore
