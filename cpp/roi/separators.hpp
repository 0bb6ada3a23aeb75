// Landmarks, second step: where each path ends at a web.
#pragma once

#include "roi/paths.hpp"

namespace palmcore::roi {

struct Separator {
  Point end;
  Point outward;     // a unit vector
  float length;      // of the evidence for it, in palm radii
  float abruptness;  // the log of how many times the contrast across it falls at its end
  bool open;         // whether background shows at its end
  const Path* path;  // only to tell which separators share one
  bool fallback;     // a second, less likely end of the same path
};

// A path may stop short in a shadow, or run on along a crease. The web is where the contrast across
// it falls most, which needs no threshold. Paths that share a web give one separator.
std::vector<Separator> find_separators(const ImageView& image, const Cue& cue,
                                       const std::vector<Path>& paths, float palm_radius);

}  // namespace palmcore::roi
