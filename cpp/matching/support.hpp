// Checks that two aligned codes agree the way one palm does, and not the way an artefact does.
#pragma once

#include <cstdint>

#include "matching/alignment.hpp"

namespace palmcore {

// A pair that claims more than this must prove that it does not owe it to marks on the camera.
inline constexpr float kNeedsProof = 0.6f;

struct Similarity {
  float value;
  bool in_doubt = false;  // It would be over kNeedsProof, but lacks the proof.
};

// Returns the most similarity that the pair may claim, and each moving fine cell's agreement.
Similarity supported_similarity(const Code& fixed, const Code& moving, const Alignment& alignment,
                                std::int8_t* agreement);

}  // namespace palmcore
