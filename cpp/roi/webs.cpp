#include "roi/webs.hpp"

namespace palmcore::roi {
namespace {

// Nothing within the range that hands take, and half the square of each `spread` beyond it.
float outside(float value, float low, float high, float spread) {
  const float excess = std::max({low - value, value - high, 0.f}) / spread;
  return excess * excess / 2;
}

float misfit_of(const Separator& left, const Separator& middle, const Separator& right,
                const Silhouette& hand, Circle palm, float to_beat) {
  const float span = length(right.end - left.end), radius = palm.radius;
  const Point across = unit(right.end - left.end), up = turned_left(across);
  const Point base = (left.end + right.end) * 0.5f;
  const Point arch = (middle.end - base) * (1 / span), rise = (base - palm.centre) * (1 / radius);
  if (dot(rise, up) <= 0) return to_beat;

  float misfit =
      outside(span / radius, 0.8f, 1.35f, 0.1f) + outside(dot(arch, across), -0.03f, 0.03f, 0.06f) +
      outside(dot(arch, up), -0.15f, 0.15f, 0.07f) + outside(dot(rise, up), 0.9f, 1.25f, 0.15f) +
      outside(dot(rise, across), -0.2f, 0.2f, 0.2f);
  for (const Separator* separator : {&left, &middle, &right}) {
    // Creases make short lines too, but nothing else makes gaps.
    const float enough = separator->open ? 0.6f : 1.2f;
    misfit += outside(dot(separator->outward, up), 0.9f, 1, 0.2f) +
              outside(std::log(separator->length / enough), 0, INFINITY, 0.5f);
  }
  if (misfit >= to_beat) return to_beat;

  // A finger lies beyond each outer web. The thumb may widen one side of the palm.
  const Point below = base - up * (0.35f * span);
  const auto [narrow, wide] = std::minmax({hand.reach(below, across, 2 * span) / span,
                                           hand.reach(below, across * -1, 2 * span) / span});
  return misfit + outside(narrow, 0.75f, 1.25f, 0.1f) + outside(wide, 0, 1.5f, 0.3f);
}

}  // namespace

std::optional<Webs> choose_webs(const std::vector<Separator>& separators, const Silhouette& hand,
                                Circle palm) {
  std::optional<Webs> best;
  float to_beat = 30;
  for (const Separator& left : separators) {
    for (const Separator& right : separators) {
      const float span = length(right.end - left.end) / palm.radius;
      if (span < 0.6f || span > 2.2f) continue;
      for (const Separator& middle : separators) {
        if (&middle == &left || &middle == &right) continue;
        if (const float misfit = misfit_of(left, middle, right, hand, palm, to_beat);
            misfit < to_beat) {
          best = Webs{left, right, to_beat = misfit};
        }
      }
    }
  }
  return best;
}

}  // namespace palmcore::roi
