#include "roi/circles.hpp"

namespace palmcore::roi {
namespace {

constexpr std::size_t kMostCircles = 3;
constexpr float kLeastRadius = 2.5f;  // cells
constexpr float kLeastShareOfWidest = 0.6f, kLeastSpacing = 1.3f;

using Squared = std::int16_t;
constexpr Squared kFar = 100;

std::vector<Squared> squared_vertical_clearance(const ImageView& region) {
  const int width = region.width;
  std::vector<Squared> distances(std::size_t(width) * region.height);
  std::transform(region.data, region.data + distances.size(), distances.begin(),
                 [](std::uint8_t set) { return Squared(set ? kFar : 0); });
  const auto relax = [&](int row, int from) {
    Squared *to = &distances[row * width], *other = &distances[from * width];
    for (int i = 0; i < width; ++i) to[i] = smaller(to[i], Squared(other[i] + 1));
  };
  for (int row = 1; row < region.height; ++row) relax(row, row - 1);
  for (int row = region.height - 2; row >= 0; --row) relax(row, row + 1);
  for (Squared& distance : distances) distance = Squared(distance * distance);
  return distances;
}

// The squared distance to the nearest empty cell. A palm may run out of the frame, so the frame
// counts as twice as far away as it is.
std::vector<Squared> squared_clearance(const ImageView& region) {
  const int width = region.width, height = region.height;
  const std::vector<Squared> vertical = squared_vertical_clearance(region);
  std::vector<Squared> squared(vertical.size()), padded(3 * width, kFar * kFar);
  for (int row = 0; row < height; ++row) {
    Squared* __restrict out = &squared[row * width], *in = &padded[width];
    std::copy_n(&vertical[row * width], width, in);
    const int to_end = std::min(row, height - 1 - row);
    for (int i = 0; i < width; ++i) {
      const auto frame = Squared(2 * smaller(smaller(i, width - 1 - i), to_end) + 1);
      out[i] = smaller(in[i], Squared(frame * frame));
    }
    for (int shift = 1; shift < width; ++shift) {
      const auto across = Squared(shift * shift);
      Squared farthest = 0;
      for (int i = 0; i < width; ++i) {
        out[i] = smaller(out[i], Squared(smaller(in[i - shift], in[i + shift]) + across));
        farthest = larger(farthest, out[i]);
      }
      if (farthest <= across) break;
    }
  }
  return squared;
}

void clear_disc(std::vector<Squared>& cells, int width, Point centre, float radius) {
  for (int row = 0; row * width < int(cells.size()); ++row) {
    const float rise = float(row) - centre.y;
    if (std::abs(rise) >= radius) continue;
    const float half = std::sqrt(radius * radius - rise * rise);
    const auto line = cells.begin() + row * width;
    std::fill(line + std::max(int(centre.x - half), 0),
              line + std::min(int(centre.x + half) + 1, width), 0);
  }
}

// A palm that is mostly out of view is as wide as the region's longest stretch along the frame.
Circle circle_beyond_frame(const ImageView& region) {
  const float right = float(region.width - 1), bottom = float(region.height - 1);
  const Point corners[] = {{0, 0}, {right, 0}, {right, bottom}, {0, bottom}};
  Circle widest;
  for (int side = 0; side < 4; ++side) {
    const Point edge = corners[(side + 1) % 4] - corners[side], along = unit(edge);
    float radius = 0;
    for (int i = 0; i <= int(length(edge)); ++i) {
      const Point cell = corners[side] + along * float(i);
      radius =
          region.data[int(cell.y + 0.5f) * region.width + int(cell.x + 0.5f)] ? radius + 0.5f : 0;
      if (radius > widest.radius)
        widest = {cell + (turned_left(along) * 0.4f - along) * radius, radius};
    }
  }
  return {region.to_source(widest.centre), widest.radius * region.pitch};
}

}  // namespace

std::vector<Circle> widest_circles(const ImageView& region) {
  std::vector<Squared> clearance = squared_clearance(region);
  std::vector<Circle> circles;
  for (float least = kLeastRadius; circles.size() < kMostCircles;) {
    Squared most = 0;
    for (Squared value : clearance) most = larger(most, value);
    const int widest = int(std::ranges::find(clearance, most) - clearance.begin());
    const float radius = std::sqrt(float(clearance[widest])) - 0.5f;
    if (radius < least) break;
    const Point centre{float(widest % region.width), float(widest / region.width)};
    circles.push_back({region.to_source(centre), radius * region.pitch});
    clear_disc(clearance, region.width, centre, kLeastSpacing * radius);
    least = std::max(least, kLeastShareOfWidest * radius);
  }
  if (const Circle cut = circle_beyond_frame(region);
      !circles.empty() && cut.radius > 1.1f * circles[0].radius)
    circles.insert(circles.begin(), cut);
  return circles;
}

}  // namespace palmcore::roi
