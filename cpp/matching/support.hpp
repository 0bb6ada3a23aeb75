// Checks that two aligned codes agree the way one palm does, and not the way an artefact does.
#pragma once

#include <cstdint>

#include "matching/alignment.hpp"

namespace palmcore {

// Returns the most similarity that the pair may claim, and each moving fine cell's agreement.
float supported_similarity(const Code& fixed, const Code& moving, const Alignment& alignment,
                           std::int8_t* agreement);

}  // namespace palmcore
