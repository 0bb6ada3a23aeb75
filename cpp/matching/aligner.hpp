// Finds how one palm code lies on another, and how well they then agree.
//
// The coarse grids vote for a scale, turn and shift. The fine grids are then compared in that pose,
// with each block free to move a little. Most pairs end there; those that show promise try more
// poses, have the best one refined, and must pass the checks of support.hpp.
#pragma once

#include <cstdint>

#include "matching/support.hpp"

namespace palmcore {

// No other alignment will beat one this good.
inline constexpr float kCertain = 1.0f;

class Aligner {
 public:
  // An aligner holds about 200 KB of working memory, so each thread keeps two for good.
  static Aligner& of_this_thread(bool second = false);

  // These take packed codes. Any bytes are a valid code.
  void fix(const std::uint8_t* bytes);
  // About 0.4 for unrelated palms, 2 for one palm, and 5 for a code against itself.
  Similarity similarity(const std::uint8_t* moving_bytes);
  // The best rigid similarity of a code to itself, far from no shift. It fixes that code.
  float repetition(const std::uint8_t* bytes);

  // The alignment behind the last similarity, and each moving fine cell's agreement there.
  Alignment explain(std::int8_t* agreement);

 private:
  Aligner();

  Pose next_pose(int* votes) const;
  Similarity refined_similarity();
  float correlate(const Pose& pose, int lattices);
  float normalised(int agreement, int lattices) const;

  const MatchKernels* kernels_ = nullptr;
  int fixed_cells_ = 0, moving_cells_ = 0;
  Pose pose_{};
  Code fixed_code_, moving_;
  FixedCode fixed_;
  BlockMaps block_maps_;
  FineMaps fine_maps_{};
};

}  // namespace palmcore
