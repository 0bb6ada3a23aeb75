// Some reading fits almost any shape: a jacket, a lamp, a head. This weighs whether it is a hand's.
#pragma once

#include "roi/consensus.hpp"

namespace palmcore::roi {

// Above zero for a hand on a plain background, and about 6 for a typical one. `grid` is the picture
// that the silhouette was cut from, and `readings` the number that voted.
float proof_of_hand(const ImageView& grid, const Reading& reading, std::size_t readings);

}  // namespace palmcore::roi
