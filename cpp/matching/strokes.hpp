// What the encoder strokes-1 stores after the signs. Stored templates depend on all of it.
//
// Signs give a faint mark the same vote as a deep crease, so this part says how dark each stroke
// is.
#pragma once

#include <cstddef>
#include <cstdint>

#include "matching/code.hpp"

namespace palmcore {

// A level is a third of an octave of contrast, and the palm's median stroke has kMedianLevel.
inline constexpr int kLevels = 16, kMedianLevel = 6, kLevelsAnOctave = 3;
inline constexpr int kLooks = 14, kStepsAnOctave = 16;
inline constexpr float kSmoothnessUnit = 1.0f / 32, kDriftUnit = 1.0f / 512;

// How a code agrees with itself when shifted; see Quality.
struct SelfLikeness {
  float repetition, smoothness, drift;
};

struct Strokes {
  // For each coarse cell: the fine filters' level in the low four bits, the coarse ones' above.
  std::uint8_t levels[kCoarseCells];
  // Measures of the whole texture, as describe_strokes lists them.
  std::int8_t looks[kLooks];
  std::uint8_t side, quality;  // For the caller.
  // The x and y of the crop's top left corner, top edge and left edge, as little-endian int32.
  // Zeros where the picture is not known.
  std::uint8_t place[6][4];

  float smoothness() const { return kSmoothnessUnit * looks[0]; }
  float drift() const { return kDriftUnit * looks[1]; }
};

inline constexpr std::size_t kFullCodeBytes = kCodeBytes + sizeof(Strokes);

// The bytes of either encoder. Any bytes are a valid code.
struct PalmCode {
  const std::uint8_t* bytes;
  std::size_t size;

  // Null for signs-1.
  const Strokes* strokes() const {
    return size == kFullCodeBytes ? reinterpret_cast<const Strokes*>(bytes + kCodeBytes) : nullptr;
  }
  bool operator==(const PalmCode&) const = default;
};

}  // namespace palmcore
