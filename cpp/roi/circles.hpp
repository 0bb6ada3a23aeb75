// The widest places of a region, one of which is the palm if the region is a hand.
#pragma once

#include "roi/image.hpp"

namespace palmcore::roi {

// Widest first: a circle across a wide cut by the frame, the largest inscribed circle, and any
// other nearly as large, since a sleeve may be wider than the palm. Each side of the region has at
// most 128 cells.
std::vector<Circle> widest_circles(const ImageView& region);

}  // namespace palmcore::roi
