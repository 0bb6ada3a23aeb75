#include "matching/aligner.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <memory>

#include "matching/hypotheses.hpp"
#include "matching/support.hpp"

namespace palmcore {
namespace {

// Either of these earns a pair more poses. About one unrelated pair in twenty has one.
constexpr float kPromising = 0.53f;
constexpr int kPromisingVotes = 129;
constexpr int kMostPoses = 4;
// Under one unrelated pair in a hundred reaches this, and goes on to be compared on every cell.
constexpr float kWorthRefining = 0.58f;
// Chance agrees this much less on every cell than on every fourth.
constexpr float kQuickToFull = 0.8f;
constexpr int kMostRefits = 3;
// A smaller overlap is scored as if it were this share of the crop.
constexpr float kLeastOverlap = 0.3f;

}  // namespace

Aligner::Aligner() { std::memset(&block_maps_, BlockMaps::kNeutral, sizeof block_maps_); }

Aligner& Aligner::of_this_thread(bool second) {
  thread_local std::unique_ptr<Aligner> aligners[2];
  if (!aligners[second]) aligners[second].reset(new Aligner);
  return *aligners[second];
}

void Aligner::fix(const std::uint8_t* bytes) {
  kernels_ = &active_match_kernels();
  fixed_cells_ = kernels_->unpack(bytes, fixed_code_);
  kernels_->fix(fixed_code_, fixed_);
}

Similarity Aligner::similarity(const std::uint8_t* moving_bytes) {
  moving_cells_ = kernels_->unpack(moving_bytes, moving_);
  kernels_->correlate_blocks(fixed_, moving_, plain_agreement_table(), block_maps_);
  int votes[kHypotheses.size()];
  for (std::size_t i = 0; i < kHypotheses.size(); ++i) {
    alignas(64) std::uint8_t sums[kCoarseShifts];
    votes[i] = kernels_->vote(block_maps_, kHypotheses[i].places, sums) - kHypotheses[i].handicap;
  }
  const int most_votes = *std::max_element(votes, votes + kHypotheses.size());

  pose_ = next_pose(votes);
  float best = correlate(pose_, 1);
  if (best < kPromising && most_votes < kPromisingVotes) return {best * kQuickToFull};

  pose_ = refitted(trace(fine_maps_, pose_, 1));
  for (int tried = 1; tried < kMostPoses && best < kCertain; ++tried) {
    const Pose pose = next_pose(votes);
    if (const float other = correlate(pose, 1); other > best) {
      best = other;
      pose_ = refitted(trace(fine_maps_, pose, 1));
    }
  }
  best = correlate(pose_, 1);
  if (best < kWorthRefining) return {best * kQuickToFull};

  pose_ = refitted(trace(fine_maps_, pose_, 1));
  return refined_similarity();
}

Similarity Aligner::refined_similarity() {
  for (int refit = 0; refit < kMostRefits; ++refit) {
    const float so_far = correlate(pose_, 2);
    pose_ = refitted(trace(fine_maps_, pose_, 2));
    if (so_far < kPromising || so_far > 1.5f * kCertain) break;
  }
  const float found = correlate(pose_, 4);
  const Similarity supported =
      supported_similarity(fixed_code_, moving_, trace(fine_maps_, pose_, 4), nullptr);
  return found <= supported.value ? Similarity{found} : supported;
}

float Aligner::repetition(const std::uint8_t* bytes) {
  // Six windows cover half of the ring of shifts from 9 to 16 cells; the other half mirrors it.
  constexpr Step kWindows[] = {{-13, 12}, {-5, 12}, {3, 12}, {12, 12}, {12, 4}, {12, -4}};
  fix(bytes);
  moving_cells_ = kernels_->unpack(bytes, moving_);
  float most = 0;
  for (const Step& window : kWindows) {
    correlate({Pose::kOne, 0, 0, Pose::kOne, window.x * Pose::kOne, window.y * Pose::kOne}, 1);
    std::int16_t rigid[kFineShifts] = {};
    for (int block = 0; block < kBlocks; ++block) {
      const std::int16_t* map = fine_maps_.values + FineMaps::kBlocksAt + block * kFineShifts;
      for (int i = 0; i < kFineShifts; ++i) rigid[i] += map[i];
    }
    most = std::max(most, normalised(*std::max_element(rigid, rigid + kFineShifts), 1));
  }
  return most;
}

Alignment Aligner::explain(std::int8_t* agreement) {
  correlate(pose_, 4);
  const Alignment alignment = trace(fine_maps_, pose_, 4);
  supported_similarity(fixed_code_, moving_, alignment, agreement);
  return alignment;
}

// Takes the best-voted hypothesis that is left, at its best shift.
Pose Aligner::next_pose(int* votes) const {
  const auto best = std::max_element(votes, votes + kHypotheses.size()) - votes;
  votes[best] = INT_MIN;
  alignas(64) std::uint8_t sums[kCoarseShifts] = {};
  const int most = kernels_->vote(block_maps_, kHypotheses[best].places, sums);
  const int shift = int(static_cast<std::uint8_t*>(std::memchr(sums, most, sizeof sums)) - sums);
  Pose pose = kHypotheses[best].pose;
  pose.x += (shift % kCoarseSide - kCoarseSide / 2) * 2 * Pose::kOne;
  pose.y += (shift / kCoarseSide - kReach) * 2 * Pose::kOne;
  return pose;
}

float Aligner::correlate(const Pose& pose, int lattices) {
  kernels_->correlate_fine(fixed_, moving_, agreement_table(pose), pose, lattices, fine_maps_);
  return normalised(fine_maps_.best, lattices);
}

// Chance agreement grows as the root of the cells compared. Their number is bounded from above
// here, which errs towards lower scores.
float Aligner::normalised(int agreement, int lattices) const {
  const float read = float(lattices * kFineCells / 4);
  const float unmasked = float(std::min(fixed_cells_, moving_cells_)) / kFineCells;
  const float share = std::min(float(fine_maps_.overlap) / read, unmasked);
  return float(agreement) / (read * std::sqrt(std::max(share, kLeastOverlap)));
}

}  // namespace palmcore
