// Finds how one palm code lies on another, and how well they then agree.
//
// The coarse grids vote for a scale, turn and shift. The fine grids are then compared in that pose,
// with each block free to move a little. Most pairs end there; those that show promise try more
// poses, have the best one refined, and must pass the proof of proof.hpp.
#pragma once

#include <cstdint>

#include "matching/proof.hpp"

namespace palmcore {

class Aligner {
 public:
  // An aligner holds about 180 KB of working memory, so each thread keeps two for good.
  static Aligner& of_this_thread(bool second = false);

  // The code must outlive the comparisons with it.
  void fix(PalmCode palm);
  // About 0.4 for unrelated palms, 2 for one palm, and 5 for a code against itself.
  Similarity similarity(PalmCode moving);
  // It takes packed signs, and fixes them.
  SelfLikeness self_likeness(const std::uint8_t* bytes);

  // These tell of the last similarity: its alignment, with each moving fine cell's agreement
  // there, and what its proof would weigh.
  void explain(Alignment& found, std::int8_t* agreement);
  Evidence evidence();

 private:
  Aligner();

  Pose next_pose(int* votes) const;
  Similarity refined_similarity();
  Alignment alignment();
  float correlate(const Pose& pose, int lattices);
  float normalised(int agreement, int lattices) const;

  const MatchKernels* kernels_ = nullptr;
  int fixed_cells_ = 0, moving_cells_ = 0;
  const Strokes *fixed_strokes_ = nullptr, *moving_strokes_ = nullptr;
  float discount_ = 1;
  Pose pose_{};
  Code fixed_code_, moving_;
  FixedCode fixed_;
  BlockMaps block_maps_;
  FineMaps fine_maps_{};
};

}  // namespace palmcore
