#include "roi/outline.hpp"

#include <array>

namespace palmcore::roi {
namespace {

constexpr int kSide = 16, kJumps = 2 * kSide * (kSide - 1);
// The jump that this many pairs of neighbours reach is an edge's; a third of them stay plain.
constexpr int kEdgeJumps = 12, kPlainJumps = kJumps / 3;
constexpr int kLeastEdge = 16, kLeastRatio = 10;

bool channel_may_show_outline(const ImageView& picture, int channel) {
  const auto middle = [](int index, int extent) {
    return std::size_t(2 * index + 1) * extent / (2 * kSide);
  };
  std::array<int, 256> counts{};
  int above[kSide] = {};
  for (int row = 0; row < kSide; ++row) {
    const std::size_t first = middle(row, picture.height) * picture.width;
    for (int column = 0; column < kSide; ++column) {
      const int value =
          picture.data[(first + middle(column, picture.width)) * picture.channels + channel];
      if (row > 0) ++counts[std::abs(value - above[column])];
      if (column > 0) ++counts[std::abs(value - above[column - 1])];
      above[column] = value;
    }
  }
  int plain = 0, edge = 255;
  for (int seen = counts[0]; seen < kPlainJumps;) seen += counts[++plain];
  for (int seen = counts[255]; seen < kEdgeJumps;) seen += counts[--edge];
  return edge >= kLeastEdge && edge >= kLeastRatio * (plain + 1);
}

}  // namespace

bool may_show_outline(const ImageView& picture) {
  for (int channel = 0; channel < picture.channels; ++channel) {
    if (channel_may_show_outline(picture, channel)) return true;
  }
  return false;
}

}  // namespace palmcore::roi
