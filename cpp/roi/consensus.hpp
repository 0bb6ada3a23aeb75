// Each silhouette gives its own reading of the hand. Wrong readings seldom agree, so they vote.
#pragma once

#include "roi/webs.hpp"

namespace palmcore::roi {

struct Reading {
  Webs webs;
  float cost;  // a negative log-likelihood, up to a constant
  Silhouette* silhouette;
};

// The best reading of the best-supported group, with the group's mean landmarks.
Reading consensus(const std::vector<Reading>& readings);

}  // namespace palmcore::roi
