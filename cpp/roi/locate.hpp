// Finds a hand against a plain background.
#pragma once

#include <optional>

#include "roi/image.hpp"

namespace palmcore::roi {

struct Hand {
  Image silhouette;
  Point left, right;  // the outer finger webs, as seen with the fingers up
  float breadth;      // of the palm, across the knuckles
  float proof;        // see proof.hpp
  float fingers;      // how far the longest gap between them shows, in palm radii
};

std::optional<Hand> locate_hand(const ImageView& picture);

}  // namespace palmcore::roi
