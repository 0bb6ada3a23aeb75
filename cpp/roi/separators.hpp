// Landmarks, first half: what runs between two fingers and ends at their web. That is a strip of
// background where they are apart, and a dark line where they touch.
#pragma once

#include "roi/cues.hpp"

namespace palmcore::roi {

struct Separator {
  Point end;
  Point outward;  // a unit vector
  float length;   // of the evidence for it, in palm radii
  bool open;      // whether background shows at its end
};

// How far from the palm's centre the search looks, in palm radii.
inline constexpr float kSearchReach = 2.6f;

// The longest first.
std::vector<Separator> trace_separators(const ImageView& image, const Cue& cue, Circle palm);

}  // namespace palmcore::roi
