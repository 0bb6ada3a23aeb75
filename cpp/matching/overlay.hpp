// Lays two aligned codes on each other, and measures where they agree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "matching/alignment.hpp"

namespace palmcore {

struct Mean {
  int sum = 0, count = 0;

  void add(const AgreementTable& table, int moving, int fixed) {
    sum += table.whole[moving][fixed];
    count += (moving != kMasked) & (fixed != kMasked);
  }
  void add(const Mean& other) { sum += other.sum, count += other.count; }
  float value() const { return float(sum) / float(std::max(count, 1)); }
};

// One coarse cell of the moving code, and the fixed ones under two of its corners.
struct Meeting {
  std::int16_t fixed_cells[2];
  std::int8_t fine, fine_count, coarse;
};

// Mean agreements. Every second fine cell is read.
struct Overlay {
  Mean fine, coarse;
  float worse_directions, worse_half_of_blocks, worst_third_of_patches;
  Meeting meetings[kCoarseCells];
};

Overlay overlay(const Code& fixed, const Code& moving, const Alignment& alignment);

// The agreement of the fine cells when no block may move.
Mean rigid_agreement(const Code& fixed, const Code& moving, const Pose& pose);

// Writes each moving fine cell's agreement.
void map_agreement(const Code& fixed, const Code& moving, const Alignment& alignment,
                   std::int8_t* agreement);

inline constexpr int kMostRegions = 4 * kBlocks;

// The mean agreement over the worst `cells` cells, taking the regions whole.
float worst_area(std::span<const Mean> regions, int cells);

}  // namespace palmcore
