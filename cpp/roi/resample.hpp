// Anti-aliased resizing and warping.
#pragma once

#include "roi/image.hpp"

namespace palmcore::roi {

// Bilinear samples at points of the source. Outside the image, its edge repeats.
Samples sample(const ImageView& image, const Points& points);
std::vector<float> greys(const Samples& samples);

// The part of `image` within `reach` of `centre` along both axes, with pixels `pitch` apart. All
// three are in the source's units.
Image shrink(const ImageView& image, float pitch, Point centre, float reach);
Image shrink(const ImageView& image, float pitch);

// The whole image as size x size grey pixels.
void resize_to_grey(const ImageView& image, int size, std::uint8_t* out);

// A square of the source, as its top left corner and its top edge.
struct Square {
  Point corner, edge;
};

// The square as size x size grey pixels.
void warp_to_grey(const ImageView& image, Square square, int size, std::uint8_t* out);
// Whether each of those pixels lies within `region` and is bright there.
void warp_mask(const ImageView& region, Square square, int size, bool* out);

}  // namespace palmcore::roi
