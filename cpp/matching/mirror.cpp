#include "matching/mirror.hpp"

#include <algorithm>
#include <cstring>

namespace palmcore {
namespace {

// A line at k steps from the vertical comes to lie at -k.
std::uint8_t mirrored_cell(std::uint8_t cell) {
  int bits = 0;
  for (int k = 0; k < kOrientations; ++k)
    bits |= (cell >> k & 1) << (kOrientations - k) % kOrientations;
  return std::uint8_t(bits);
}
static_assert(kMasked == 0b010101, "the masked cell must be its own mirror image");

}  // namespace

void mirror(PalmCode palm, std::uint8_t* out) {
  Code code;
  unpack(palm.bytes, code);
  for (std::uint8_t* row = code.cells; row < code.cells + kCells;) {
    std::uint8_t* end = row + (row < code.cells + kFineCells ? kFineSide : kCoarseSide);
    std::reverse(row, end);
    row = std::transform(row, end, row, mirrored_cell);
  }
  pack(code, out);
  if (!palm.strokes()) return;
  Strokes strokes = *palm.strokes();
  for (std::uint8_t* row = strokes.levels; row < strokes.levels + kCoarseCells; row += kCoarseSide)
    std::reverse(row, row + kCoarseSide);
  // Left and right are 1 and 2. No camera took this picture, so the crop has no place in one.
  strokes.side = std::uint8_t((strokes.side & 1) << 1 | (strokes.side >> 1 & 1));
  std::memset(strokes.place, 0, sizeof strokes.place);
  std::memcpy(out + kCodeBytes, &strokes, sizeof strokes);
}

}  // namespace palmcore
