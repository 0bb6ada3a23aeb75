#include "roi/separators.hpp"

#include <array>
#include <numbers>
#include <span>

#include "roi/resample.hpp"

namespace palmcore::roi {
namespace {

// The search runs on rings around the palm's centre, where separators cross the rings whatever the
// hand's rotation. Lengths are in palm radii.
constexpr int kAngles = 384, kRings = 54;
constexpr float kRingStep = 0.04f, kInnermost = kSearchReach - (kRings - 1) * kRingStep;
constexpr int kPalmRings = 9;  // These are on the palm itself, and show how dark its creases are.
constexpr float kAngleStep = 2 * std::numbers::pi_v<float> / kAngles;

constexpr float kWidestGap = 1.0f, kLineHalfWidth = 0.08f, kShortest = 0.1f;
constexpr float kFaintestLine = 0.06f;  // as a share of the brightness beside it
constexpr float kWellApart = 0.15f, kLongestCrease = 0.4f;
constexpr float kSkinCost = 1.5f, kBendCost = 0.1f;
constexpr int kStemSteps = 10;
constexpr std::size_t kMostSeparators = 14;

using Rings = std::vector<float>;

float radius_of(int ring) { return kInnermost + float(ring) * kRingStep; }
int angles_in(float arc, int ring) { return int(arc / (radius_of(ring) * kAngleStep) + 0.5f); }
int cell(int ring, int angle) { return ring * kAngles + (angle + kAngles) % kAngles; }

Points ring_points(Circle palm) {
  static const Points directions = [] {
    Points around(kAngles);
    for (int angle = 0; angle < kAngles; ++angle) {
      around.x[angle] = std::cos(float(angle) * kAngleStep);
      around.y[angle] = std::sin(float(angle) * kAngleStep);
    }
    return around;
  }();
  Points points(kRings * kAngles);
  for (int ring = 0; ring < kRings; ++ring) {
    const float radius = radius_of(ring) * palm.radius;
    for (int angle = 0; angle < kAngles; ++angle) {
      points.x[ring * kAngles + angle] = palm.centre.x + radius * directions.x[angle];
      points.y[ring * kAngles + angle] = palm.centre.y + radius * directions.y[angle];
    }
  }
  return points;
}

// A ring with its ends repeated, so that neighbours need no wrapping.
struct Wrapped {
  static constexpr int kMargin = 16;

  explicit Wrapped(const float* ring) {
    std::copy_n(ring + kAngles - kMargin, kMargin, values.begin());
    std::copy_n(ring, kAngles, values.begin() + kMargin);
    std::copy_n(ring, kMargin, values.begin() + kMargin + kAngles);
  }
  float operator[](int angle) const { return values[angle + kMargin]; }

  std::array<float, kAngles + 2 * kMargin> values;
};

// How much darker each cell is than the skin on both sides of it, as a share of that skin.
Rings line_depths(const Rings& grey, const Rings& margins) {
  Rings depths(grey.size());
  for (int ring = 0; ring < kRings; ++ring) {
    const int first = ring * kAngles;
    std::array<float, kAngles> lit, before{}, after{};
    for (int i = 0; i < kAngles; ++i) lit[i] = grey[first + i] * float(margins[first + i] > 0);
    const Wrapped skin(lit.data());
    for (int shift = angles_in(kLineHalfWidth, ring); shift > 0; --shift) {
      for (int i = 0; i < kAngles; ++i) {
        before[i] = std::max(before[i], skin[i - shift]);
        after[i] = std::max(after[i], skin[i + shift]);
      }
    }
    for (int i = 0; i < kAngles; ++i) {
      const float beside = std::min(before[i], after[i]);
      depths[first + i] = (beside - grey[first + i]) / (beside + 10);
    }
  }
  return depths;
}

// From -kSkinCost to 1: positive on lines that are darker than the palm's own creases.
Rings line_evidence(const Rings& grey, const Rings& margins) {
  Rings evidence = line_depths(grey, margins);
  Rings palm(evidence.begin(), evidence.begin() + kPalmRings * kAngles);
  const auto crease = palm.end() - palm.size() / 40;
  std::ranges::nth_element(palm, crease);
  const float slope = 2 / std::max(*crease, kFaintestLine);
  for (float& value : evidence) value = std::min(std::max(value * slope - 2, -kSkinCost), 1.f);
  return evidence;
}

// Marks each narrow stretch of background that has skin on both sides.
std::vector<std::uint8_t> find_gaps(const Rings& margins, const std::vector<std::uint8_t>& seen) {
  std::vector<std::uint8_t> gaps(margins.size());
  for (int ring = kPalmRings; ring < kRings; ++ring) {
    const float* margin = &margins[ring * kAngles];
    for (int angle = 0; angle < kAngles; ++angle) {
      if (margin[angle] > 0 || margin[angle ? angle - 1 : kAngles - 1] <= 0) continue;
      int end = angle;
      while (margins[cell(ring, end)] <= 0) ++end;
      if (end - angle <= angles_in(kWidestGap, ring) && seen[cell(ring, angle - 1)] &&
          seen[cell(ring, end)]) {
        for (; angle < end; ++angle) gaps[cell(ring, angle)] = 1;
      }
      angle = end;
    }
  }
  return gaps;
}

// The best total of evidence along any path that comes inwards to each cell.
Rings accumulate(Rings totals) {
  for (int ring = kRings - 2; ring >= kPalmRings; --ring) {
    const Wrapped outer(&totals[(ring + 1) * kAngles]);
    float* total = &totals[ring * kAngles];
    for (int i = 0; i < kAngles; ++i) {
      const float near = std::max(outer[i - 1], outer[i + 1]) - kBendCost;
      const float far = std::max(outer[i - 2], outer[i + 2]) - 4 * kBendCost;
      total[i] += std::max(std::max(outer[i], 0.f), std::max(near, far));
    }
  }
  return totals;
}

bool is_peak(const Rings& totals, int ring, int angle) {
  const int here = cell(ring, angle), reach = angles_in(0.1f, ring);
  for (int other = std::max(ring - 2, kPalmRings); other <= std::min(ring + 2, kRings - 1);
       ++other) {
    for (int shift = -reach; shift <= reach; ++shift) {
      const int there = cell(other, angle + shift);
      if (totals[there] > totals[here] || (totals[there] == totals[here] && there < here))
        return false;
    }
  }
  return true;
}

// The cells where a path's total peaks, the highest first.
std::vector<int> path_ends(const Rings& totals, const Rings& evidence) {
  std::vector<int> ends;
  for (int i = kPalmRings * kAngles; i < kRings * kAngles; ++i) {
    if (totals[i] * kRingStep >= kShortest && evidence[i] > 0 && totals[i - kAngles] <= totals[i] &&
        is_peak(totals, i / kAngles, i % kAngles)) {
      ends.push_back(i);
    }
  }
  std::ranges::stable_sort(ends, std::greater{}, [&](int end) { return totals[end]; });
  return ends;
}

// A place on a path, and the width of the gap there in palm radii, which is 0 on a line.
struct Step {
  int cell;
  float width;
};

// Moves to the middle of the gap, if there is one.
Step step_at(const std::vector<std::uint8_t>& gaps, int ring, int angle) {
  if (!gaps[cell(ring, angle)]) return {cell(ring, angle), 0};
  int before = 0, after = 0;
  while (gaps[cell(ring, angle - before - 1)]) ++before;
  while (gaps[cell(ring, angle + after + 1)]) ++after;
  return {cell(ring, angle + (after - before) / 2),
          float(before + after + 1) * kAngleStep * radius_of(ring)};
}

// The path that ends at `end`, from there outwards.
std::vector<Step> path_from(const Rings& totals, const std::vector<std::uint8_t>& gaps, int end) {
  std::vector<Step> path{step_at(gaps, end / kAngles, end % kAngles)};
  for (int ring = end / kAngles + 1; ring < kRings; ++ring) {
    const int angle = path.back().cell % kAngles;
    int best = angle;
    for (int shift : {-1, 1, -2, 2}) {
      if (totals[cell(ring, angle + shift)] > totals[cell(ring, best)]) best = angle + shift;
    }
    if (totals[cell(ring, best)] <= 0) break;
    path.push_back(step_at(gaps, ring, cell(0, best)));
  }
  return path;
}

// The steps of the path at which the web may be. Fingers that are well apart do not touch below
// their gap, so a short line that carries on from there is a crease; a long one could be either.
std::vector<int> webs_on(const std::vector<Step>& path) {
  const int size = int(path.size());
  int gap = 0;
  while (gap < size && path[gap].width == 0) ++gap;
  if (gap == size) return {0};
  if (gap <= 1) return {gap};
  if (path[std::min(gap + 3, size - 1)].width < kWellApart) return {0};
  if (float(gap) * kRingStep < kLongestCrease) return {gap};
  return {0, gap};
}

}  // namespace

std::vector<Separator> trace_separators(const ImageView& image, const Cue& cue, Circle palm) {
  const Points points = ring_points(palm);
  const Samples samples = sample(image, points);
  const Rings margins = cue.margins(samples);
  std::vector<std::uint8_t> seen(points.size());
  const ImageView frame = image;
  for (std::size_t i = 0; i < seen.size(); ++i) seen[i] = frame.covers(points[i]);

  const std::vector<std::uint8_t> gaps = find_gaps(margins, seen);
  Rings evidence = line_evidence(greys(samples), margins);
  for (std::size_t i = 0; i < seen.size(); ++i) {
    evidence[i] = gaps[i] ? 1 : seen[i] ? evidence[i] : -kSkinCost;
  }
  const Rings totals = accumulate(evidence);

  std::vector<Separator> found;
  std::vector<std::uint8_t> taken(totals.size());
  for (int end : path_ends(totals, evidence)) {
    const std::vector<Step> path = path_from(totals, gaps, end);
    const auto stem_end = [&](int step) {
      return std::min(step + kStemSteps, int(path.size()) - 1);
    };
    // A path that soon joins a longer one is a side branch, or a corner of the same gap.
    const auto stem = std::span(path).first(stem_end(0) + 1);
    if (std::ranges::any_of(stem, [&](Step step) { return taken[step.cell]; })) continue;
    for (Step step : path) taken[step.cell] = 1;
    for (int web : webs_on(path)) {
      const Point at = points[path[web].cell];
      found.push_back({at, unit(points[path[stem_end(web)].cell] - at),
                       std::max(totals[path[web].cell], 1.f) * kRingStep, path[web].width > 0});
    }
    if (found.size() >= kMostSeparators) break;
  }
  return found;
}

}  // namespace palmcore::roi
