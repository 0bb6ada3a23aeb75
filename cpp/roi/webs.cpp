#include "roi/webs.hpp"
#include <utility>

#include "roi/resample.hpp"

namespace palmcore::roi {
namespace {

// Nothing within the range that hands take, and half the square of each `spread` beyond it.
float outside(float value, float low, float high, float spread) {
  const float excess = std::max({low - value, value - high, 0.f}) / spread;
  return excess * excess / 2;
}

// The line through the outer webs.
struct Baseline {
  Baseline(const Separator& left, const Separator& right)
      : middle((left.end + right.end) * 0.5f),
        across(unit(right.end - left.end)),
        up(turned_left(across)),
        span(length(right.end - left.end)),
        open(left.open && right.open) {}

  // To the right and upwards, in spans.
  Point place(Point point) const {
    return Point{dot(point - middle, across), dot(point - middle, up)} * (1 / span);
  }

  // From the hand's axis to its nearer and its farther edge, just below the fingers.
  std::pair<float, float> half_breadths(const Silhouette& hand, Circle palm) const {
    const Point below = middle - up * (0.4f * palm.radius);
    const auto reach = [&](Point way) {
      return span / 2 + hand.reach(below + way * (span / 2), way, 1.5f * palm.radius);
    };
    return std::minmax({reach(across), reach(across * -1)});
  }

  Point middle, across, up;
  float span;
  bool open;
};

float palm_misfit(const Baseline& line, Circle palm) {
  const Point centre = line.place(palm.centre) * (line.span / palm.radius);
  return outside(line.span / palm.radius, 0.7f, line.open ? 1.3f : 1.1f, 0.12f) +
         outside(-centre.y, 0.7f, 1.45f, 0.12f) + outside(centre.x, -0.25f, 0.25f, 0.2f);
}

// The thumb may widen one side.
float breadth_misfit(const Baseline& line, float nearer, float farther) {
  return outside(nearer / line.span, 0.75f, 1.25f, 0.1f) +
         outside(farther / line.span, 0, 1.5f, 0.4f);
}

float separator_misfit(const Baseline& line, const Separator& separator) {
  // Creases make short lines too, but nothing else makes gaps.
  const float enough = separator.open ? 0.65f : 1.1f;
  return float(separator.fallback) + outside(dot(separator.outward, line.up), 0.9f, 1, 0.2f) +
         outside(std::log(separator.length / enough), 0, INFINITY, 0.5f) +
         outside(separator.abruptness, 1.3f, INFINITY, 0.5f);
}

float middle_misfit(const Baseline& line, const Separator& middle) {
  const Point place = line.place(middle.end);
  return outside(place.x, -0.03f, 0.03f, 0.06f) + outside(place.y, -0.15f, 0.15f, 0.07f) +
         separator_misfit(line, middle);
}

// Two corners of one wide gap have no finger between them.
float finger_misfit(const Separator& a, const Separator& b, const Silhouette& hand, Point lift) {
  for (float share : {0.5f, 0.35f, 0.65f, 0.2f, 0.8f}) {
    if (hand.contains(a.end + (b.end - a.end) * share + lift)) return 0;
  }
  return 4;
}

// What else separates fingers there? Only the thumb's gap may: from outside, and lower or shorter.
float leftover_misfit(const Baseline& line, const std::vector<Separator>& separators,
                      const Webs& webs) {
  float misfit = 0;
  for (const Separator& other : separators) {
    const bool used = other.path == webs.left.path || other.path == webs.middle.path ||
                      other.path == webs.right.path;
    if (used || other.fallback || dot(other.outward, line.up) < 0.5f) continue;
    const Point place = line.place(other.end);
    const bool between = std::abs(place.x)<0.5f, level = place.y> - 0.35f;
    if (!level && (between || place.y < -0.6f)) continue;
    const float allowed = between ? 0.3f
                          : level ? 0.6f
                                  : std::max(std::min(webs.left.length, webs.right.length), 0.6f);
    misfit += (between ? 4 : 3) * std::max(other.length - allowed, 0.f) *
              std::clamp(other.abruptness, 0.f, 1.f);
  }
  return misfit;
}

// The mean, over rows from `top` to `bottom`, of the log of the strongest edge. In spans.
float roughness(const ImageView& image, const Baseline& line, float top, float bottom,
                float half_width) {
  constexpr int kRows = 10, kColumns = 28;
  const Point across = line.across * line.span, up = line.up * line.span;
  const Points points = lattice(line.middle + up * top - across * half_width,
                                across * (2 * half_width / (kColumns - 1)),
                                up * ((bottom - top) / (kRows - 1)), kColumns, kRows);
  const Samples samples = sample(image, points);
  const auto red = [&](int i) { return std::max(samples.plane(0)[i], samples.plane(2)[i]); };
  float total = 0;
  for (int row = 0; row < kRows; ++row) {
    float strongest = 0;
    for (int i = row * kColumns + 1; i < (row + 1) * kColumns; ++i) {
      strongest =
          std::max(strongest, std::abs(red(i) - red(i - 1)) / (std::max(red(i), red(i - 1)) + 20));
    }
    total += std::log(strongest + 0.02f);
  }
  return total / kRows;
}

}  // namespace

float texture_misfit(const ImageView& image, const Webs& webs) {
  const Baseline line(webs.left, webs.right);
  const float lowest = std::min(line.place(webs.middle.end).y, 0.f);
  const float fingers = roughness(image, line, 0.4f, 0.1f, 0.65f),
              palm = roughness(image, line, lowest - 0.15f, lowest - 0.6f, 0.5f);
  return outside(fingers - palm, 0.85f, INFINITY, 0.15f);
}

std::optional<Webs> choose_webs(const std::vector<Separator>& separators, const Silhouette& hand,
                                Circle palm, float worst) {
  std::optional<Webs> best;
  for (const Separator& left : separators) {
    for (const Separator& right : separators) {
      if (left.path == right.path || length(right.end - left.end) < palm.radius / 4) continue;
      const Baseline line(left, right);
      float outer = palm_misfit(line, palm);
      if (outer >= worst) continue;
      const auto [nearer, farther] = line.half_breadths(hand, palm);
      const float breadth = nearer + std::min(farther, 1.2f * nearer);
      outer += separator_misfit(line, left) + separator_misfit(line, right) +
               breadth_misfit(line, nearer, farther);
      for (const Separator& middle : separators) {
        if (outer >= worst || middle.path == left.path || middle.path == right.path) continue;
        const Point lift = line.up * (0.15f * palm.radius);
        Webs webs{left, middle, right, breadth, 0};
        webs.misfit =
            outer + middle_misfit(line, middle) + finger_misfit(left, middle, hand, lift) +
            finger_misfit(middle, right, hand, lift) + leftover_misfit(line, separators, webs);
        if (webs.misfit >= worst) continue;
        worst = webs.misfit;
        best = webs;
      }
    }
  }
  return best;
}

}  // namespace palmcore::roi
