#include "roi/skin.hpp"

#include "roi/statistics.hpp"

namespace palmcore::roi {
namespace {

// Skin keeps within these of the core's median: in the log of its brightness, and in the shares of
// red and blue.
constexpr float kMostShade = 0.75f, kMostTint = 0.06f;
// Added to the brightness, so that the noise of dark pixels does not pass for colour.
constexpr float kDark = 0.08f;

std::vector<int> inside(const Points& points, const Polygon& polygon) {
  std::vector<int> sides(points.size());
  for (std::size_t corner = 0; corner < polygon.size(); ++corner) {
    const Point from = polygon[corner];
    const Point normal = turned_right(polygon[(corner + 1) % polygon.size()] - from);
    for (std::size_t i = 0; i < sides.size(); ++i) sides[i] += dot(points[i] - from, normal) > 0;
  }
  for (int& count : sides) count = (count == 0) | (count == int(polygon.size()));
  return sides;
}

float median_where(const std::vector<float>& values, const std::vector<int>& chosen) {
  std::vector<float> some;
  some.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (chosen[i]) some.push_back(values[i]);
  }
  return some.empty() ? 1 : quantile(some, 0.5f);
}

float squared(float value) { return value * value; }

}  // namespace

void find_skin(const ImageView& image, Window window, int size, const Polygon& core,
               const Polygon& reach, std::uint8_t* out) {
  const Point across = window.across * (1 / float(size)), down = window.down * (1 / float(size));
  const Points points = lattice(window.corner + (across + down) * 0.5f, across, down, size, size);
  const std::size_t count = points.size();
  std::vector<float> colours(3 * count), brightness(count), red(count), blue(count);
  warp_to_warm(image, window, size, false, colours.data());
  for (std::size_t i = 0; i < count; ++i) {
    brightness[i] = colours[3 * i] + colours[3 * i + 1] + colours[3 * i + 2] + kDark;
    red[i] = colours[3 * i] / brightness[i];
    blue[i] = colours[3 * i + 2] / brightness[i];
  }
  const std::vector<int> in_core = inside(points, core), in_reach = inside(points, reach);
  const float usual_brightness = median_where(brightness, in_core);
  const float usual_red = median_where(red, in_core), usual_blue = median_where(blue, in_core);
  const auto alike = [&](std::size_t i) {
    const float tint = squared(red[i] - usual_red) + squared(blue[i] - usual_blue);
    const float shade = squared(std::log(brightness[i] / usual_brightness));
    return tint * (1 / squared(kMostTint)) + shade * (1 / squared(kMostShade)) < 1;
  };
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = in_reach[i] && image.covers(points[i]) && (in_core[i] || alike(i)) ? 255 : 0;
  }
}

}  // namespace palmcore::roi
