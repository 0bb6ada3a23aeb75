// Landmarks, third step: the webs between index and middle finger and between ring and little
// finger, which anchor the crop.
#pragma once

#include <optional>

#include "roi/separators.hpp"
#include "roi/silhouette.hpp"

namespace palmcore::roi {

struct Webs {
  Separator left, middle, right;  // as seen with the fingers up
  float breadth;                  // of the palm, across the knuckles
  float misfit;  // how unlike a hand they make the silhouette; near 0 for a plain one
};

// The three separators that lie most as those between four fingers do, if they fit within `worst`.
std::optional<Webs> choose_webs(const std::vector<Separator>& separators, const Silhouette& hand,
                                Circle palm, float worst);

// Crossing the fingers meets far stronger edges than crossing the palm. Where it does not, the
// webs are misplaced: most often they are halfway up the fingers.
float texture_misfit(const ImageView& image, const Webs& webs);

}  // namespace palmcore::roi
