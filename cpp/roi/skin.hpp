// Which parts around a palm are its skin, where there is no outline to go by.
#pragma once

#include "roi/resample.hpp"

namespace palmcore::roi {

// Convex, and running either way round.
using Polygon = std::vector<Point>;

// Writes size x size cells of the window. Those within `reach` and the image are 255 if they lie in
// `core` or have its colour, and all others are 0.
void find_skin(const ImageView& image, Window window, int size, const Polygon& core,
               const Polygon& reach, std::uint8_t* out);

}  // namespace palmcore::roi
