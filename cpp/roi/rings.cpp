#include "roi/rings.hpp"

#include <cstring>
#include <utility>

#include "roi/resample.hpp"

namespace palmcore::roi {
namespace {

constexpr int kAngles = Rings::kAngles;
constexpr float kWidestGap = 1.0f;
// Half widths and weights: for a line of contact, and for a narrow gap that is full of shadow.
constexpr std::pair<float, float> kLineScales[] = {{0.08f, 1.f}, {0.2f, 0.55f}};

Points ring_points(Circle palm) {
  static const Points directions = [] {
    Points around(kAngles);
    for (int angle = 0; angle < kAngles; ++angle) {
      around.x[angle] = std::cos(float(angle) * Rings::kAngleStep);
      around.y[angle] = std::sin(float(angle) * Rings::kAngleStep);
    }
    return around;
  }();
  Points points(Rings::kCells);
  for (int ring = 0; ring < Rings::kCount; ++ring) {
    const float radius = Rings::radius_of(ring) * palm.radius;
    for (int angle = 0; angle < kAngles; ++angle) {
      points.x[ring * kAngles + angle] = palm.centre.x + radius * directions.x[angle];
      points.y[ring * kAngles + angle] = palm.centre.y + radius * directions.y[angle];
    }
  }
  return points;
}

void measure_depths(int ring, const std::uint8_t* red, const std::uint8_t* skin,
                    float* __restrict depths) {
  std::array<std::uint8_t, kAngles> lit, before{}, after{};
  for (int i = 0; i < kAngles; ++i) lit[i] = red[i] & -skin[i];
  const Rings::Wrapped around(lit.data());
  int shift = 1;
  for (const auto& scale : kLineScales) {
    const float weight = scale.second;
    for (; shift <= std::min(Rings::angles_in(scale.first, ring), around.kMargin); ++shift) {
      for (int i = 0; i < kAngles; ++i) {
        before[i] = larger(before[i], around[i - shift]);
        after[i] = larger(after[i], around[i + shift]);
      }
    }
    for (int i = 0; i < kAngles; ++i) {
      const float beside = smaller(before[i], after[i]);
      depths[i] = larger(depths[i], weight * (beside - float(red[i])) / (beside + 10));
    }
  }
}

void mark_gaps(int ring, const std::uint8_t* skin, std::uint8_t* gaps) {
  const auto next = [&](int from, int value) {
    const void* at = std::memchr(skin + from, value, kAngles - from);
    return at ? int(static_cast<const std::uint8_t*>(at) - skin) : kAngles;
  };
  const int first = next(0, 1), widest = Rings::angles_in(kWidestGap, ring);
  for (int end = first; end < kAngles;) {
    const int begin = next(end, 0);
    end = next(begin, 1);
    if (end == kAngles) end += first;
    if (end - begin >= widest) continue;
    for (int angle = begin; angle < end; ++angle) gaps[Rings::cell(0, angle)] = 1;
  }
}

}  // namespace

Rings::Rings(const ImageView& image, Circle palm)
    : palm(palm),
      points(ring_points(palm)),
      colours(sample(image, points)),
      reds(kCells),
      seen(kCells) {
  const float *first = colours.plane(0), *last = colours.plane(2);
  std::transform(first, first + kCells, last, reds.begin(),
                 [](float a, float b) { return std::uint8_t(larger(a, b) + 0.5f); });
  // The ranges version checks both ends on every step, and does not vectorise.
  std::transform(points.x.begin(), points.x.end(), points.y.begin(), seen.begin(),
                 [image](float x, float y) { return image.covers({x, y}); });
}

Valleys::Valleys(const Rings& rings, const std::vector<float>& margins)
    : depths(Rings::kCells), gaps(Rings::kCells) {
  for (int ring = 0, first = 0; ring < Rings::kCount; ++ring, first += kAngles) {
    const std::uint8_t* seen = &rings.seen[first];
    std::array<std::uint8_t, kAngles> skin;
    for (int i = 0; i < kAngles; ++i) skin[i] = seen[i] & (margins[first + i] > 0);
    if (!std::memchr(skin.data(), 1, kAngles)) continue;
    measure_depths(ring, &rings.reds[first], skin.data(), &depths[first]);
    std::uint8_t* gap = &gaps[first];
    mark_gaps(ring, skin.data(), gap);
    for (int i = 0; i < kAngles; ++i) gap[i] &= seen[i];
  }
}

}  // namespace palmcore::roi
