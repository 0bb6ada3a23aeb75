// The matcher's inner loops. One code of a pair is "fixed" and laid out so that a vector load
// yields many shifts at once; the other is "moving" and is read a cell at a time, in any pose.
// All of it is integer arithmetic, so every instruction set gives the same numbers.
#pragma once

#include <cstdint>

#include "base/isa.hpp"
#include "matching/agreement.hpp"
#include "matching/code.hpp"

namespace palmcore {

// The moving code is cut into 4 x 4 blocks, 32 pixels a side.
inline constexpr int kBlocks = 16;

// The coarse search tries shifts from -kReach to kReach - 1 coarse cells down, and across as many
// as the grid is wide.
inline constexpr int kReach = 12;
// A large turn and a large shift are rare together, so turned poses try fewer rows of shifts.
inline constexpr int kTurnedReach = 8;
inline constexpr int kCoarseShifts = 2 * kReach * kCoarseSide;
// How far a scale and turn may move a block, in coarse cells.
inline constexpr int kMostDrift = 6;

// The fine search tries 8 x 8 shifts, from -3 to 4 fine cells, around each cell's place.
inline constexpr int kWindow = 8, kWindowOrigin = 3, kFineShifts = kWindow * kWindow;

struct alignas(64) FixedCode {
  static constexpr int kFineRows = kFineSide + 2 * kWindow;
  static constexpr int kFineColumns = kFineRows - kWindow + 1;
  static constexpr int kCoarseBorder = 4, kPairedRows = 4, kCoarseRows = kCoarseSide + 4;

  // [x][y]: the 8 cells from (x, y) rightwards, in a grid with a masked border of 8.
  std::uint8_t fine[kFineColumns][kFineRows][kWindow];
  // [moving cell][y][x]: how many of its signs the coarse cell there shares, in a masked border.
  // A masked cell shares half. The high four bits tell the same of the cell kPairedRows below.
  std::uint8_t shared_signs[kCellValues][kCoarseRows][kCoarseSide];
};

// Each block's agreement, from 0 to 15, with its top left corner at each coarse cell. A row is a
// cache line, centred on the block's own place, so that no load of a vote straddles two.
struct alignas(64) BlockMaps {
  static constexpr std::uint8_t kNeutral = 4;
  static constexpr int kBorder = kReach + kMostDrift, kRows = 2 * kBorder + 1, kRowBytes = 64;
  std::uint8_t levels[kBlocks * kRows * kRowBytes];

  static constexpr int at(int block, int x, int y) {
    return (block * kRows + kBorder + y - block / 4 * 8) * kRowBytes + kRowBytes / 2 + x -
           block % 4 * 8;
  }
};

// Where a scale and turn put each block's top left corner, as BlockMaps::at gives it.
struct BlockPlaces {
  std::uint16_t corners[kBlocks];
  bool turned;
};

// Takes a moving fine cell to a fixed one, both measured from the grid's centre, in 1/65536.
struct Pose {
  static constexpr int kOne = 1 << 16;
  std::int32_t xx, xy, yx, yy, x, y;
};

// Maps of agreement over the fine shifts. They share one array, which must start as zeros, because
// the elastic steps read a row past each map.
struct alignas(64) FineMaps {
  static constexpr int kBlocksAt = kFineShifts;
  // Sums of four blocks, each free to move one step.
  static constexpr int kQuadrantsAt = kBlocksAt + kBlocks * kFineShifts;
  // The sum of the quadrants, each free to move two steps.
  static constexpr int kTotalAt = kQuadrantsAt + 4 * kFineShifts;
  static constexpr int kScratchAt = kTotalAt + kFineShifts;

  std::int16_t values[kScratchAt + 2 * kBlocks * kFineShifts];
  int best;     // The largest total.
  int overlap;  // The cells read that fell inside the fixed grid.
};

// What one step of a block or quadrant costs, for each lattice of cells read.
inline constexpr int kStepPenalty = 12;

struct MatchKernels {
  // Returns the number of fine cells that are not masked.
  int (*unpack)(const std::uint8_t* bytes, Code&);
  void (*fix)(const Code&, FixedCode&);
  // Writes only the places that blocks can reach; the others must hold kNeutral.
  void (*correlate_blocks)(const FixedCode&, const Code& moving, BlockMaps&);
  // Sums the blocks for every shift within reach, and returns the largest sum. `sums` may be null.
  int (*vote)(const BlockMaps&, const BlockPlaces&, std::uint8_t* sums);
  // Reads every fourth cell with 1 lattice, every second with 2, and all with 4.
  void (*correlate_fine)(const FixedCode&, const Code& moving, const AgreementTable&, const Pose&,
                         int lattices, FineMaps&);
};

PALMCORE_KERNEL_TABLE(MatchKernels, match_kernels)

}  // namespace palmcore
