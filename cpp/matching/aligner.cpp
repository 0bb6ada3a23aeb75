#include "matching/aligner.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "matching/hypotheses.hpp"
#include "matching/support.hpp"
#include "matching/tuned.hpp"

namespace palmcore {

namespace {

// How well a palm agrees with strangers, against the usual: more if it has little detail.
float chance(const Strokes& palm) {
  return kChance[0] + kChance[1] * palm.smoothness() + kChance[2] * palm.drift() +
         kFeaturelessChance * std::max(palm.smoothness() - kFeatureless, 0.0f);
}

// A code without strokes is taken to be like the other.
float discount(const Strokes* first, const Strokes* second) {
  if (!first && !second) return 1;
  return 2 / std::max(chance(first ? *first : *second) + chance(second ? *second : *first), 2.0f);
}

}  // namespace

Aligner::Aligner() { std::memset(&block_maps_, BlockMaps::kNeutral, sizeof block_maps_); }

Aligner& Aligner::of_this_thread(bool second) {
  thread_local std::unique_ptr<Aligner> aligners[2];
  if (!aligners[second]) aligners[second].reset(new Aligner);
  return *aligners[second];
}

void Aligner::fix(PalmCode palm) {
  fixed_strokes_ = palm.strokes();
  kernels_ = &active_match_kernels();
  fixed_cells_ = kernels_->unpack(palm.bytes, fixed_code_);
  kernels_->fix(fixed_code_, fixed_);
}

Similarity Aligner::similarity(PalmCode moving) {
  moving_strokes_ = moving.strokes();
  discount_ = discount(fixed_strokes_, moving_strokes_);
  moving_cells_ = kernels_->unpack(moving.bytes, moving_);
  kernels_->correlate_blocks(fixed_, moving_, block_maps_);
  int votes[kHypotheses.size()];
  for (std::size_t i = 0; i < kHypotheses.size(); ++i)
    votes[i] =
        kernels_->vote(block_maps_, kHypotheses[i].places, nullptr) - kHypotheses[i].handicap;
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
  const Alignment alignment = trace(fine_maps_, pose_, 4);
  if (!fixed_strokes_ && !moving_strokes_) {
    const Similarity supported = supported_similarity(fixed_code_, moving_, alignment);
    return found <= supported.value ? Similarity{found} : supported;
  }
  const Overlay laid = overlay(fixed_code_, moving_, alignment);
  const float value =
      std::min({found + kCoarseShare * (normalised(4 * laid.coarse.sum, 4) - found),
                kAreaGain * laid.worse_half_of_blocks, kDirectionGain * laid.worse_directions});
  if (value <= kProofFrom) return {value};
  const Evidence evidence =
      gather_evidence({fixed_code_, fixed_strokes_}, {moving_, moving_strokes_}, alignment, laid);
  return proven_similarity(evidence, value);
}

SelfLikeness Aligner::self_likeness(const std::uint8_t* bytes) {
  fix({bytes, kCodeBytes});
  discount_ = 1;
  moving_cells_ = kernels_->unpack(bytes, moving_);
  const auto rigid_sums = [&](Step window) {
    correlate({Pose::kOne, 0, 0, Pose::kOne, window.x * Pose::kOne, window.y * Pose::kOne}, 1);
    std::array<std::int16_t, kFineShifts> sums{};
    for (int block = 0; block < kBlocks; ++block) {
      const std::int16_t* map = fine_maps_.values + FineMaps::kBlocksAt + block * kFineShifts;
      for (int i = 0; i < kFineShifts; ++i) sums[i] += map[i];
    }
    return sums;
  };

  SelfLikeness found{};
  // Six windows cover half of the ring of shifts from 9 to 16 cells; the other half mirrors it.
  constexpr Step kWindows[] = {{-13, 12}, {-5, 12}, {3, 12}, {12, 12}, {12, 4}, {12, -4}};
  for (const Step& window : kWindows) {
    const auto far = rigid_sums(window);
    found.repetition = std::max(found.repetition, normalised(std::ranges::max(far), 1));
    found.drift += normalised(std::accumulate(far.begin(), far.end(), 0), 1) /
                   (kFineShifts * std::size(kWindows));
  }
  // Chance agreement grows with the sum of the squares of a code's likeness to itself.
  const auto near = rigid_sums({0, 0});
  std::int64_t squares = 0;
  for (const int sum : near) squares += sum * sum;
  const int whole = std::max<int>(near[kWindowOrigin * kWindow + kWindowOrigin], 1);
  found.smoothness = float(squares) / float(whole * whole);
  return found;
}

Alignment Aligner::alignment() {
  correlate(pose_, 4);
  return trace(fine_maps_, pose_, 4);
}

void Aligner::explain(Alignment& found, std::int8_t* agreement) {
  found = alignment();
  map_agreement(fixed_code_, moving_, found, agreement);
}

Evidence Aligner::evidence() {
  const Alignment found = alignment();
  return gather_evidence({fixed_code_, fixed_strokes_}, {moving_, moving_strokes_}, found,
                         overlay(fixed_code_, moving_, found));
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
  return discount_ * float(agreement) / (read * std::sqrt(std::max(share, kLeastOverlap)));
}

}  // namespace palmcore
