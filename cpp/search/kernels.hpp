// The shortlist's inner loops. All are integer arithmetic, the same on every instruction set.
//
// Sketches are bit-sliced: a block holds 512 of them as 1,024 planes, and plane i has bit i of
// each. One vector then holds one bit of hundreds of sketches, so a probe can read just the bits
// that it is surest of, and full adders count the agreements of all those sketches at once.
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
  std::int16_t taps[kOrientations][kTaps];
};

inline constexpr int kBlockSketches = 512, kPlaneBytes = kBlockSketches / 8;
inline constexpr std::size_t kBlockBytes = kSketchBits * kPlaneBytes;

inline constexpr int kShifts = 77, kMostWindows = kShifts, kWindowShifts = 9;
inline constexpr unsigned kRecent = 32;        // No window spans more consecutive shifts.
inline constexpr std::size_t kOffsetUnit = 8;  // Bytes. Addressing scales by this for free.

// The planes of one quadrant where the probe, at one shift, has its highest and lowest features.
template <int Digits>
struct Picks {
  static constexpr int kCount = (1 << Digits) - 1;
  std::uint16_t high[kCount], low[kCount];  // Offsets in a block.
};

// Neighbouring shifts. Each quadrant takes its best, which allows for turns, scale and stretch.
struct Window {
  std::uint8_t shifts[kWindowShifts];  // In order; the last may be repeated.
};

// A sketch's vote is the number of picks that it agrees with, in its best window.
template <int Digits>
struct Query {
  static constexpr int kVoteDigits = Digits + 3;
  Picks<Digits> picks[kQuadrants][kShifts];
  const Window* windows;  // In order of their last shifts.
  int window_count;
};

// Every sketch gets a quick vote, and the best of them a thorough one.
inline constexpr int kQuick = 4, kThorough = 7;

// Writes the votes of a block as planes, lowest digit first, and draws `next_block` into the cache.
template <int Digits>
using Vote = void (*)(const Query<Digits>&, const std::uint8_t* block,
                      const std::uint8_t* next_block, std::uint8_t* votes);

struct SearchKernels {
  void (*extract_features)(const std::uint8_t* packed_code, const StrokeFilters&, Features&);
  // Makes a block of kBlockSketches sketches.
  void (*slice)(const std::uint8_t* const* sketches, std::uint8_t* block);
  Vote<kQuick> quick_vote;
  Vote<kThorough> thorough_vote;
};

PALMCORE_KERNEL_TABLE(SearchKernels, search_kernels)

}  // namespace palmcore
