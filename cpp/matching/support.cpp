#include "matching/support.hpp"

#include <algorithm>
#include <numeric>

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

struct Mean {
  int sum = 0, count = 0;

  void add(const AgreementTable& table, int moving, int fixed) {
    sum += table.whole[moving][fixed];
    count += (moving != kMasked) & (fixed != kMasked);
  }
  float value() const { return float(sum) / float(std::max(count, 1)); }
};

float worse_half_of_area(Mean (&blocks)[kBlocks], int cells) {
  std::stable_sort(blocks, blocks + kBlocks, [](Mean a, Mean b) { return a.value() < b.value(); });
  const int half = std::max(cells / 2, 1);
  float sum = 0;
  int left = half;
  for (const Mean& block : blocks) {
    const int taken = std::min(left, block.count);
    sum += block.value() * float(taken);
    left -= taken;
  }
  return sum / float(half);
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

float supported_similarity(const Code& fixed, const Code& moving, const Alignment& alignment,
                           std::int8_t* agreement) {
  const AgreementTable& table = agreement_table(alignment.pose);
  Mean blocks[kBlocks], coarse, still;
  int met_signs[kCellValues][kOrientations + 2] = {};
  for (int y = 0; y < kFineSide; ++y) {
    for (int x = agreement ? 0 : y % 2; x < kFineSide; x += agreement ? 1 : 2) {
      const int at = y * kFineSide + x, own = moving.cells[at];
      const auto [to_x, to_y] = alignment.place(x, y);
      const bool inside = unsigned(to_x | to_y) < kFineSide;
      const int other = inside ? fixed.cells[to_y * kFineSide + to_x] : kMasked;
      if (agreement) agreement[at] = table.whole[own][other];
      still.add(agreement_table(), own, fixed.cells[at]);
      blocks[y / 16 * 4 + x / 16].add(table, own, other);
      for (int k = 0; k < kOrientations + 2; ++k) met_signs[own][k] += kSigns.of[other][k];
      if (inside && x % 2 + y % 2 == 0) {
        coarse.add(table, moving.cells[kFineCells + y / 2 * kCoarseSide + x / 2],
                   fixed.cells[kFineCells + to_y / 2 * kCoarseSide + to_x / 2]);
      }
    }
  }
  Mean fine;
  for (const Mean& block : blocks) fine.sum += block.sum, fine.count += block.count;

  const float still_share = still.value() / std::max(fine.value(), 0.01f);
  const float stillness =
      std::clamp((still_share - kStillFrom) / (kStillTo - kStillFrom), 0.0f, 1.0f);
  const float coarse_doubt = stillness * kStillCoarseHandicap + kNoiseInCoarse * fine.value();
  const float fine_doubt = stillness * kStillFineHandicap +
                           kShadowInFine * std::max(coarse.value() - fine.value(), 0.0f);
  return std::min(
      {kCoarseGain * (coarse.value() - coarse_doubt),
       kAreaGain * (worse_half_of_area(blocks, fine.count) - fine_doubt),
       kDirectionGain * (worse_half_of_directions(table, met_signs, fine.count) - fine_doubt)});
}

}  // namespace palmcore
