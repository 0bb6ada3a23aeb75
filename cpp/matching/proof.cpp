#include "matching/proof.hpp"

#include "matching/convolution.hpp"
#include "matching/tuned.hpp"
#include "matching/weights.hpp"

namespace palmcore {
namespace {

// The last row of `weights` holds the biases.
template <std::size_t Inputs, std::size_t Outputs>
std::array<float, Outputs> layer(const std::array<float, Inputs>& inputs,
                                 const float (&weights)[Inputs + 1][Outputs]) {
  auto sums = std::to_array(weights[Inputs]);
  for (std::size_t i = 0; i < Inputs; ++i) {
    for (std::size_t j = 0; j < Outputs; ++j) sums[j] += inputs[i] * weights[i][j];
  }
  return sums;
}

template <std::size_t Size>
std::array<float, Size> rectified(std::array<float, Size> values) {
  for (float& value : values) value = std::max(value, 0.0f);
  return values;
}

static_assert(kChartChannels == kLayerChannels);
constexpr Convolution kCellLayer{1, 1, 8, kCellWeights, kCellBiases};
constexpr Convolution kRegionLayer{4, 2, 14, kRegionWeights, kRegionBiases};

// Sums each 2 x 2 cells, and frames them with zeros.
constexpr int kPooledSide = kCoarseSide / 2 + 2, kRegionsSide = kCoarseSide / 4;
std::array<std::int16_t, kPooledSide * kPooledSide * kLayerChannels> pooled(const Chart& cells) {
  constexpr int kRow = kCoarseSide * kLayerChannels;
  std::array<std::int16_t, kPooledSide * kPooledSide * kLayerChannels> sums{};
  for (int y = 0; y < kCoarseSide / 2; ++y) {
    for (int x = 0; x < kCoarseSide / 2; ++x) {
      const std::int16_t* in = &cells[2 * (y * kRow + x * kLayerChannels)];
      std::int16_t* out = &sums[((y + 1) * kPooledSide + x + 1) * kLayerChannels];
      for (int k = 0; k < kLayerChannels; ++k) {
        out[k] = std::int16_t(in[k] + in[k + kLayerChannels] + in[k + kRow] +
                              in[k + kRow + kLayerChannels]);
      }
    }
  }
  return sums;
}

// Each channel's sum over the regions and its largest value, and then the measures.
auto findings(const Evidence& evidence) {
  const auto convolve = active_convolution_kernels().convolve;
  Chart planes;
  convolve(kCellLayer, evidence.chart.data(), kCoarseSide, planes.data(), kCoarseSide);
  convolve(kRegionLayer, pooled(planes).data(), kPooledSide, planes.data(), kRegionsSide);
  std::array<float, 2 * kLayerChannels + std::tuple_size_v<Measures>> found{};
  for (int region = 0; region < kRegionsSide * kRegionsSide; ++region) {
    for (int k = 0; k < kLayerChannels; ++k) {
      const float value = planes[region * kLayerChannels + k];
      found[k] += value;
      found[kLayerChannels + k] = std::max(found[kLayerChannels + k], value);
    }
  }
  std::ranges::copy(evidence.measures, found.begin() + 2 * kLayerChannels);
  return found;
}

}  // namespace

float log_odds(const Evidence& evidence) {
  const auto first = rectified(layer(findings(evidence), kFirstLayer));
  return layer(rectified(layer(first, kSecondLayer)), kLastLayer)[0];
}

Similarity proven_similarity(const Evidence& evidence, float claimed) {
  const Measures& measures = evidence.measures;
  const float still = (measures[kStillShare] - kStillShareFrom) / (kStillShareTo - kStillShareFrom);
  const float least = (measures[kBothHaveStrokes] ? kLeastProof : kLeastOneSidedProof) +
                      kStillProof * std::clamp(still, 0.0f, 1.0f);
  const float lacking = (least - log_odds(evidence)) / kNearMiss;
  if (lacking <= 0) return {claimed};
  return {claimed, lacking > 1, kProofFrom - lacking * (kProofFrom - kLeastNearMiss)};
}

}  // namespace palmcore
