// Landmarks, first step: what runs between two fingers. That is a strip of background where they
// are apart, and a dark line where they touch.
#pragma once

#include "roi/cues.hpp"
#include "roi/rings.hpp"

namespace palmcore::roi {

struct Step {
  Point at;
  float gap;       // the width of background here, in palm radii; 0 on a line
  float evidence;  // from the outer end to here, in palm radii
};

// A step for each ring crossed, from the inner end outwards.
using Path = std::vector<Step>;

// The strongest first. Each has at least three steps.
std::vector<Path> trace_paths(const Rings& rings, const Cue& cue);

}  // namespace palmcore::roi
