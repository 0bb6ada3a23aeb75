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

// A parallelogram of the source, as its top left corner and its top and left edges.
struct Window {
  Point corner, across, down;
};

// The window as size x size grey pixels.
void warp_to_grey(const ImageView& image, Window window, int size, std::uint8_t* out);
// The same in colour, from 0 to 1, as the hand networks take it. The larger of the first and last
// channel is taken for red, as it is on skin, so RGB and BGR give the same numbers.
void warp_to_warm(const ImageView& image, Window window, int size, bool black_outside, float* out);
// Whether each of those pixels lies within `region` and is bright there.
void warp_mask(const ImageView& region, Window window, int size, bool* out);

}  // namespace palmcore::roi
