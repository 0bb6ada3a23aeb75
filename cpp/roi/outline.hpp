// A check that costs about a microsecond, so that ready-made crops can skip the search for a hand.
#pragma once

#include "roi/image.hpp"

namespace palmcore::roi {

// Whether the picture has both sharp edges and plain areas, as a hand on a background has.
bool may_show_outline(const ImageView& picture);

}  // namespace palmcore::roi
