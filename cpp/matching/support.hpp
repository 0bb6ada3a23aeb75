// The rule for two signs-1 codes, which have no strokes. It never changes, because stored
// calibrations were fitted to it.
#pragma once

#include "matching/alignment.hpp"

namespace palmcore {

// Returns the most similarity that the pair may claim.
Similarity supported_similarity(const Code& fixed, const Code& moving, const Alignment& alignment);

}  // namespace palmcore
