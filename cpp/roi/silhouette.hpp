// Segmentation, second half: the regions that the cues select, on a coarse grid.
#pragma once

#include "roi/cues.hpp"

namespace palmcore::roi {

struct Silhouette {
  Image region;  // 255 on one connected region with its small holes filled, 0 elsewhere
  Cue cue;
  // 0 if the whole outline follows strong edges; 1 more each time they weaken by a factor of e.
  float faintness;
  // The log of how many times stronger the outline is than the median edge in the picture.
  float prominence;

  bool contains(Point point) const;
  // How far the region reaches from `start` along the unit vector `direction`, up to `limit`.
  float reach(Point start, Point direction, float limit) const;
};

// The regions that stand out from a plain background, the crispest first.
std::vector<Silhouette> find_silhouettes(const ImageView& grid);

}  // namespace palmcore::roi
