// The layout of the classic codes: planes of bits over a square of cells.
#pragma once

namespace palmcore::codes {

inline constexpr int kCropSide = 128;
// A word holds one bit of every fourth column of the crop.
inline constexpr int kWordBits = 32, kPitch = kCropSide / kWordBits;
inline constexpr int kMaxPlanes = 32;

// A code is uint32 words[rows][phases][planes]. Bit j of a word is column j * phases + phase.
// With one phase a cell is 4x4 pixels, and with four it is one pixel.
struct Shape {
  int phases, planes, rows, words;
};

inline Shape code_shape(int phases, int planes) {
  return {phases, planes, kWordBits * phases, kWordBits * phases * phases * planes};
}

}  // namespace palmcore::codes
