// The shortlist's inner loops. All are integer arithmetic, the same on every instruction set.
//
// Sketches are bit-sliced: a block holds 512 of them as 1,024 planes, and plane i has bit i of
// each. One vector then holds one bit of hundreds of sketches, so a probe can read just the bits
// that it is surest of, and full adders count the agreements of all those sketches at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/isa.hpp"
#include "search/ranking.hpp"

namespace palmcore {

// The probe picks both ends of a ranking, and a quadrant counts the picks that it agrees with.
// It takes its best count in a window of neighbouring shifts, which allows for small turns, scale
// and stretch. A sketch's vote is the sum over its quadrants, in its best window.
//
// Every sketch gets a quick vote. The best of them get a thorough one in the usual poses, and a
// broad one in the many others.
//
// The quick and broad votes count pairs of picks that are next in rank and both agree. Strangers
// seldom manage both, so that tells palms apart almost as well with half of the adders.
struct Quick {
  static constexpr int kCountDigits = 5;  // 16 pairs at the high end and 15 at the low.
  static constexpr int kVoteDigits = kCountDigits + 2, kWindowShifts = 4;
};

struct Broad {
  static constexpr int kCountDigits = 6, kVoteDigits = kCountDigits + 2, kWindowShifts = 9;
};

struct Thorough : Broad {  // Its count has eight digits, of which it keeps the highest.
  static constexpr int kPicks = 94, kDoubled = 31;  // At each end; the outermost count twice.
};

// Both ends of one shift's ranking. The quick vote reads these again for every block, so they are
// copied close together.
struct alignas(64) Ends {
  static constexpr int kEach = 1 << Quick::kCountDigits;
  std::int16_t offsets[2 * kEach];
};

// The order of a vote's work. A count is held in a slot until its last window is settled, which
// keeps all the counts in the first cache.
struct VoteStep {
  std::uint8_t shift, slot;
  std::uint8_t settled;  // The number of windows that are complete after this step.
};

struct Window {
  std::uint8_t slots[Thorough::kWindowShifts];
};

inline constexpr int kMostSlots = 33, kMostWindows = 169;

struct Query {
  const Ranking* rankings;  // The four quadrants of the first 32 shifts, then of the next.
  const Ends* ends;         // For the quick vote: each step of one quadrant, then of the next.
  const VoteStep* steps;
  const Window* windows;
  int step_count;
};

// Writes the votes of a block as planes, lowest digit first. Meanwhile it draws `next_block` into
// the cache, unless that is null.
using Vote = void (*)(const Query&, const std::uint8_t* block, const std::uint8_t* next_block,
                      std::uint8_t* votes);

struct SearchKernels {
  // Makes a block of kBlockSketches sketches.
  void (*slice)(const std::uint8_t* const* sketches, std::uint8_t* block);
  // Adds to each plane's total its set bits among the first `count` sketches.
  void (*count_bits)(const std::uint8_t* block, int count, int* totals);
  // One step of a radix selection, given one digit of each block's votes, `stride` words apart. If
  // no more than `wanted` of the tied sketches have that digit, they are chosen. If more do, only
  // they stay tied. Returns how many are still wanted.
  std::size_t (*narrow)(const std::uint64_t* digits, std::size_t stride, std::size_t blocks,
                        std::size_t wanted, std::uint64_t* tied, std::uint64_t* chosen);
  Vote quick_vote, broad_vote, thorough_vote;
};

PALMCORE_KERNEL_TABLE(SearchKernels, search_kernels)

}  // namespace palmcore
