#include "matching/support.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace palmcore {
namespace {

// One palm agrees with itself at both scales, in every direction and over most of its area.
// Sensor noise agrees at the fine scale alone, stripes in one direction, and a shared blemish in
// one place. So each of the three bounds the similarity, with a gain that one palm rarely falls
// under.
constexpr float kCoarseGain = 1.7f, kAreaGain = 1.7f, kDirectionGain = 1.5f;
// Noise that is stronger than the skin's own texture reaches the coarse scale too, by this share.
constexpr float kNoiseInCoarse = 0.2f;
// Shadows agree more at the coarse scale than the fine. This share of the excess is held against
// them.
constexpr float kShadowInFine = 0.4f;
// Whatever is fixed to the camera agrees with no movement at all. A pair that owes this share of
// its agreement to that, or more, must show more at each scale.
constexpr float kStillFrom = 0.6f, kStillTo = 0.85f;
constexpr float kStillCoarseHandicap = 0.38f, kStillFineHandicap = 0.55f;

// Dirt on the glass or an overlay can pass those bounds. So a pair is in doubt,
// for the next capture to decide, unless it agrees as nearly all true pairs that lie as
// still do: at the coarse scale, in the worst third of its small patches, and across directions.
struct Demand {
  float still_share, coarse, patches;
};
constexpr Demand kDemands[] = {{0.93f, 1.25f, 1.0f}, {0.8f, 0, 0.75f}, {-INFINITY, 0, 0.15f}};
constexpr float kLeastDirectionShare = 0.62f;

struct Mean {
  int sum = 0, count = 0;

  void add(const AgreementTable& table, int moving, int fixed) {
    sum += table.whole[moving][fixed];
    count += (moving != kMasked) & (fixed != kMasked);
  }
  void add(const Mean& other) { sum += other.sum, count += other.count; }
  float value() const { return float(sum) / float(std::max(count, 1)); }
};

// The mean agreement over the worst `cells` cells, taking the regions whole.
float worst_area(std::span<Mean> regions, int cells) {
  std::stable_sort(regions.begin(), regions.end(),
                   [](Mean a, Mean b) { return a.value() < b.value(); });
  float sum = 0;
  int left = cells;
  for (const Mean& region : regions) {
    const int taken = std::min(left, region.count);
    sum += region.value() * float(taken);
    left -= taken;
  }
  return sum / float(std::max(cells, 1));
}

// met_signs[m] sums the signs of the fixed cells that met a moving cell of value m.
float worse_half_of_directions(const AgreementTable& table,
                               const int (&met_signs)[kCellValues][kOrientations + 2], int cells) {
  float sums[kOrientations] = {};
  for (int moving = 0; moving < kCellValues; ++moving) {
    for (int k = 0; k < kOrientations; ++k)
      sums[k] += table.weights[moving][k] * float(met_signs[moving][k]);
  }
  std::sort(sums, sums + kOrientations);
  return 2 * (sums[0] + sums[1] + sums[2]) / float(std::max(cells, 1));
}

// Each cell's bits as +1 or -1, padded for vector adds; zeros for a masked cell.
struct Signs {
  int of[kCellValues][kOrientations + 2] = {};
  constexpr Signs() {
    for (int cell = 0; cell < kCellValues; ++cell) {
      for (int k = 0; k < kOrientations && cell != kMasked; ++k)
        of[cell][k] = cell >> k & 1 ? 1 : -1;
    }
  }
};
constexpr Signs kSigns;

}  // namespace

Similarity supported_similarity(const Code& fixed, const Code& moving, const Alignment& alignment,
                                std::int8_t* agreement) {
  const AgreementTable& table = agreement_table(alignment.pose);
  Mean patches[4 * kBlocks], coarse, still;
  int met_signs[kCellValues][kOrientations + 2] = {};
  for (int y = 0; y < kFineSide; ++y) {
    for (int x = agreement ? 0 : y % 2; x < kFineSide; x += agreement ? 1 : 2) {
      const int at = y * kFineSide + x, own = moving.cells[at];
      const auto [to_x, to_y] = alignment.place(x, y);
      const bool inside = unsigned(to_x | to_y) < kFineSide;
      const int other = inside ? fixed.cells[to_y * kFineSide + to_x] : kMasked;
      if (agreement) agreement[at] = table.whole[own][other];
      still.add(agreement_table(), own, fixed.cells[at]);
      patches[y / 8 * 8 + x / 8].add(table, own, other);
      for (int k = 0; k < kOrientations + 2; ++k) met_signs[own][k] += kSigns.of[other][k];
      if (inside && x % 2 + y % 2 == 0) {
        coarse.add(table, moving.cells[kFineCells + y / 2 * kCoarseSide + x / 2],
                   fixed.cells[kFineCells + to_y / 2 * kCoarseSide + to_x / 2]);
      }
    }
  }
  Mean fine, blocks[kBlocks];
  for (int i = 0; i < 4 * kBlocks; ++i) {
    fine.add(patches[i]);
    blocks[i / 16 * 4 + i % 8 / 2].add(patches[i]);
  }

  const float still_share = still.value() / std::max(fine.value(), 0.01f);
  const float stillness =
      std::clamp((still_share - kStillFrom) / (kStillTo - kStillFrom), 0.0f, 1.0f);
  const float coarse_part = coarse.value() - kNoiseInCoarse * fine.value();
  const float directions = worse_half_of_directions(table, met_signs, fine.count);
  const float fine_doubt = stillness * kStillFineHandicap +
                           kShadowInFine * std::max(coarse.value() - fine.value(), 0.0f);
  const float supported = std::min({kCoarseGain * (coarse_part - stillness * kStillCoarseHandicap),
                                    kAreaGain * (worst_area(blocks, fine.count / 2) - fine_doubt),
                                    kDirectionGain * (directions - fine_doubt)});
  if (supported <= kNeedsProof) return {supported};

  const Demand* demand = kDemands;
  while (still_share < demand->still_share) ++demand;
  const bool met = coarse_part >= demand->coarse &&
                   directions >= kLeastDirectionShare * fine.value() &&
                   worst_area(patches, fine.count / 3) >= demand->patches;
  return {met ? supported : kNeedsProof, !met};
}

}  // namespace palmcore
