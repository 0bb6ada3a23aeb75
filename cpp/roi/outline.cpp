#include "roi/outline.hpp"

#include <array>

namespace palmcore::roi {
namespace {

constexpr int kSide = 16, kJumps = 2 * kSide * (kSide - 1);
// A third of the jumps between neighbours stay plain. A hand is entered and left again by this many
// rows and columns, where the painted corner of a crop is only entered.
constexpr int kPlainJumps = kJumps / 3, kCrossingLines = 4;
constexpr int kLeastEdge = 16, kLeastRatio = 10;

// The steepest steps along one row or column.
struct Line {
  int rise = 0, fall = 0;
};

bool channel_may_show_outline(const ImageView& picture, int channel) {
  const auto middle = [](int index, int extent) {
    return std::size_t(2 * index + 1) * extent / (2 * kSide);
  };
  std::array<int, 256> counts{};
  std::array<Line, 2 * kSide> lines;
  const auto note = [&](Line& line, int jump) {
    ++counts[std::abs(jump)];
    line = {larger(line.rise, jump), larger(line.fall, -jump)};
  };
  int above[kSide] = {};
  for (int row = 0; row < kSide; ++row) {
    const std::size_t first = middle(row, picture.height) * picture.width;
    for (int column = 0; column < kSide; ++column) {
      const int value =
          picture.data[(first + middle(column, picture.width)) * picture.channels + channel];
      if (row > 0) note(lines[kSide + column], value - above[column]);
      if (column > 0) note(lines[row], value - above[column - 1]);
      above[column] = value;
    }
  }
  int plain = 0;
  for (int seen = counts[0]; seen < kPlainJumps;) seen += counts[++plain];
  const int edge = std::max(kLeastEdge, kLeastRatio * (plain + 1));
  const auto crosses = [edge](Line line) { return smaller(line.rise, line.fall) >= edge; };
  return std::ranges::count_if(lines, crosses) >= kCrossingLines;
}

}  // namespace

bool may_show_outline(const ImageView& picture) {
  for (int channel = 0; channel < picture.channels; ++channel) {
    if (channel_may_show_outline(picture, channel)) return true;
  }
  return false;
}

}  // namespace palmcore::roi
