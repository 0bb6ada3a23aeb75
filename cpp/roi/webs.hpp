// Landmarks, second half: the webs between index and middle finger and between ring and little
// finger, which anchor the crop.
#pragma once

#include <optional>

#include "roi/separators.hpp"
#include "roi/silhouette.hpp"

namespace palmcore::roi {

struct Webs {
  Separator left, right;  // as seen with the fingers up
  float misfit;           // how unlike a hand they make the silhouette; near 0 for a plain one
};

// The three separators that lie most as those between four fingers do.
std::optional<Webs> choose_webs(const std::vector<Separator>& separators, const Silhouette& hand,
                                Circle palm);

}  // namespace palmcore::roi
