// Finds a hand against a plain background.
#pragma once

#include <optional>

#include "roi/webs.hpp"

namespace palmcore::roi {

struct Hand {
  Silhouette silhouette;
  Circle palm;
  Webs webs;
};

std::optional<Hand> locate_hand(const ImageView& picture);

}  // namespace palmcore::roi
