#include "matching/mirror.hpp"

#include <algorithm>

#include "matching/code.hpp"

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

void mirror(const std::uint8_t* bytes, std::uint8_t* out) {
  Code code;
  unpack(bytes, code);
  for (std::uint8_t* row = code.cells; row < code.cells + kCells;) {
    std::uint8_t* end = row + (row < code.cells + kFineCells ? kFineSide : kCoarseSide);
    std::reverse(row, end);
    row = std::transform(row, end, row, mirrored_cell);
  }
  pack(code, out);
}

}  // namespace palmcore
