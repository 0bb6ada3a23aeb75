// The inner loops that turn a code into features, and a probe's features into rankings of the
// planes that kernels.hpp describes. Both are the same on every instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/isa.hpp"
#include "search/sketch.hpp"

namespace palmcore {

inline constexpr int kTapRadius = 3, kTapSide = 2 * kTapRadius + 1, kTaps = kTapSide * kTapSide;
// What a coarse cell and its four fine cells can give one orientation.
inline constexpr int kMostContrast = 104;

struct StrokeFilters {
  std::int16_t taps[kOrientations][kTaps];  // Each reads the same backwards.
};

inline constexpr int kBlockSketches = 512, kPlaneBytes = kBlockSketches / 8;
inline constexpr int kPlaneWords = kPlaneBytes / 8;
inline constexpr std::size_t kBlockBytes = kSketchBits * kPlaneBytes;

inline constexpr int kQuadrantBytes = kQuadrantBits * kPlaneBytes;
inline constexpr int kOffsetUnit = 8;  // Bytes. Addressing scales by this for free.

// A quadrant's planes, from the probe's lowest level to its highest, in a column for each shift.
struct alignas(64) Ranking {
  static constexpr int kShifts = 32;
  std::int16_t offsets[kQuadrantBits][kShifts];
};

// Shifts in a row, which fill a ranking from `column` on. The first moves the levels by `offset`.
struct ShiftRun {
  static constexpr int kLongest = 16;
  int column, offset;
};

struct RankingKernels {
  void (*extract_features)(const std::uint8_t* packed_code, const StrokeFilters&, Features&);
  // Sorts the planes by `levels[places[plane] + offset] + tags[plane]`, whose low byte is the
  // plane. It reads ShiftRun::kLongest levels for every run, and the runs fill every column.
  void (*rank)(const std::int16_t* levels, const int* places, const std::int16_t* tags,
               const ShiftRun* runs, int run_count, Ranking&);
};

PALMCORE_KERNEL_TABLE(RankingKernels, ranking_kernels)

}  // namespace palmcore
