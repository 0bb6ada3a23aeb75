// Landmarks, last step: the common tangent of the two gaps, as Zhang and colleagues (2003) take it.
#pragma once

#include "roi/webs.hpp"

namespace palmcore::roi {

// Moves each open web to the bottom of its gap, to a fraction of a pixel. It does so only against a
// dark background: elsewhere a shadow may fill the bottom of the gap.
void refine_webs(const ImageView& image, const Cue& cue, Webs& webs);

}  // namespace palmcore::roi
