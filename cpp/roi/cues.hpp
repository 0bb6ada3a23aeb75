// Segmentation, first half: rules that might tell this picture's hand from its background.
#pragma once

#include "roi/image.hpp"

namespace palmcore::roi {

// A colour is skin if its value lies between `low` and `high`. The value is a weighted sum of the
// channels, divided by the brightness for a chromatic cue, which shadows then leave unchanged.
struct Cue {
  float weights[3];
  bool chromatic;
  float low, high;

  bool selects_bright() const { return !chromatic && high > 255; }
  std::vector<float> values(const Samples& samples) const;
  // How far each sample is inside the range; negative outside.
  std::vector<float> margins(const Samples& samples) const;
};

// The likeliest first. No skin colour is assumed: the thresholds come from the picture.
std::vector<Cue> propose_cues(const Samples& picture);

}  // namespace palmcore::roi
