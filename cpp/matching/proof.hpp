// Weighs a pair's evidence with a small network, fitted to true pairs and to marked strangers.
// It can only take a similarity away, so the calibration holds without it.
#pragma once

#include "matching/evidence.hpp"

namespace palmcore {

Similarity proven_similarity(const Evidence& evidence, float claimed);

// How much likelier the network finds one palm than two.
float log_odds(const Evidence& evidence);

}  // namespace palmcore
