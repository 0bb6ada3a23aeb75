#include "matching/proof.hpp"

#include "matching/tuned.hpp"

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

}  // namespace

Similarity proven_similarity(const Evidence& evidence, float claimed) {
  const auto hidden = rectified(layer(rectified(layer(evidence, kFirstLayer)), kSecondLayer));
  const float least = evidence[kBothHaveStrokes] ? kLeastProof : kLeastOneSidedProof;
  const float lacking = (least - layer(hidden, kLastLayer)[0]) / kNearMiss;
  if (lacking <= 0) return {claimed};
  return {claimed, lacking > 1, kMostUnproven - lacking * (kMostUnproven - kProofFrom)};
}

}  // namespace palmcore
