// What a crop's texture is like as a whole, and how strong its strokes are.
#pragma once

#include "matching/masking.hpp"
#include "matching/strokes.hpp"

namespace palmcore {

// Sums over the usable cells. One is added to each, so that a crop with none still gives numbers.
struct Texture {
  float cells, fine, coarse, grain, slope, slope_squared;
  float local, spread;  // The local energy, and its deviation from its mean.
};

Texture measure_texture(const Survey& survey, const Masking& masking);

// As in Quality.
float steepness(const Survey& survey, const Masking& masking, const Texture& texture);

Strokes describe_strokes(const Survey& survey, const Masking& masking, const Texture& texture,
                         const SelfLikeness& self);

}  // namespace palmcore
