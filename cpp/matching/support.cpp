#include "matching/support.hpp"

#include <algorithm>
#include <cmath>

#include "matching/overlay.hpp"
#include "matching/tuned.hpp"

namespace palmcore {
namespace {

// Sensor noise agrees at the fine scale alone, so the coarse scale bounds the similarity as area
// and direction do.
constexpr float kCoarseGain = 1.7f;
// Noise that is stronger than the skin's own texture reaches the coarse scale too, by this share.
constexpr float kNoiseInCoarse = 0.2f;
// Shadows agree more at the coarse scale than the fine. This share of the excess is held against
// them.
constexpr float kShadowInFine = 0.4f;
// Whatever is fixed to the camera agrees with no movement at all. A pair that owes this share of
// its agreement to that, or more, must show more at each scale.
constexpr float kStillFrom = 0.6f, kStillTo = 0.85f;
constexpr float kStillCoarseHandicap = 0.38f, kStillFineHandicap = 0.55f;

// A pair that claims more than this must meet a demand.
constexpr float kNeedsProof = 0.6f;

// Dirt on the glass or an overlay can pass those bounds. So a pair is in doubt,
// for the next capture to decide, unless it agrees as nearly all true pairs that lie as
// still do: at the coarse scale, in the worst third of its small patches, and across directions.
struct Demand {
  float still_share, coarse, patches;
};
constexpr Demand kDemands[] = {{0.93f, 1.25f, 1.0f}, {0.8f, 0, 0.75f}, {-INFINITY, 0, 0.15f}};
constexpr float kLeastDirectionShare = 0.62f;

}  // namespace

Similarity supported_similarity(const Code& fixed, const Code& moving, const Alignment& alignment) {
  const Overlay found = overlay(fixed, moving, alignment);
  const Mean fine = found.fine, coarse = found.coarse;
  const Mean still = rigid_agreement(fixed, moving, kNoMovement);
  const float still_share = still.value() / std::max(fine.value(), 0.01f);
  const float stillness =
      std::clamp((still_share - kStillFrom) / (kStillTo - kStillFrom), 0.0f, 1.0f);
  const float coarse_part = coarse.value() - kNoiseInCoarse * fine.value();
  const float directions = found.worse_directions;
  const float fine_doubt = stillness * kStillFineHandicap +
                           kShadowInFine * std::max(coarse.value() - fine.value(), 0.0f);
  const float supported = std::min({kCoarseGain * (coarse_part - stillness * kStillCoarseHandicap),
                                    kAreaGain * (found.worse_half_of_blocks - fine_doubt),
                                    kDirectionGain * (directions - fine_doubt)});
  if (supported <= kNeedsProof) return {supported};

  const Demand* demand = kDemands;
  while (still_share < demand->still_share) ++demand;
  const bool met = coarse_part >= demand->coarse &&
                   directions >= kLeastDirectionShare * fine.value() &&
                   found.worst_third_of_patches >= demand->patches;
  return {met ? supported : kNeedsProof, !met};
}

}  // namespace palmcore
