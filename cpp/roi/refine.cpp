#include "roi/refine.hpp"

#include <utility>

#include "roi/resample.hpp"
#include "roi/statistics.hpp"

namespace palmcore::roi {
namespace {

// A patch of margins around a web, fingers up. A cell is a hundredth of the distance between webs.
using Patch = std::vector<float>;
constexpr int kHalf = 20, kSide = 2 * kHalf + 1, kCentre = kHalf * kSide + kHalf;
constexpr float kCell = 0.01f, kTipRows = 4, kEdgeLevel = 0.06f;
constexpr std::size_t kLeastGapCells = 130;  // A narrower gap is blurred, and has no floor.

Patch smoothed(Patch patch) {
  for (int step : {1, kSide}) {
    const Patch in = patch;
    for (int i = step; i < kSide * kSide - step; ++i) {
      patch[i] = (in[i - step] + in[i] + in[i + step]) / 3;
    }
  }
  return patch;
}

// A cell that is dark and near the web.
int gap_seed(const Patch& margins) {
  int seed = kCentre;
  float least = INFINITY;
  for (int row = -10; row <= 0; ++row) {
    for (int column = -10; column <= 10; ++column) {
      const int i = kCentre + row * kSide + column;
      const float cost = margins[i] + float(std::abs(column)) - 0.1f * float(row);
      if (cost < least) least = cost, seed = i;
    }
  }
  return seed;
}

// Lit skin fades as it curves away into a dark gap, so any fixed threshold would move with the
// exposure. The edge is where the brightness first leaves the floor of the gap.
void lower_to_floor(Patch& margins, float floor) {
  const float skin = quantile(Patch(margins.end() - kHalf / 2 * kSide, margins.end()), 0.5f);
  const float level = floor + kEdgeLevel * (skin - floor);
  for (float& margin : margins) margin -= level;
}

std::vector<int> flood(const Patch& margins, int seed) {
  std::vector<int> gap{seed};
  std::vector<std::uint8_t> reached(margins.size());
  reached[seed] = 1;
  for (std::size_t next = 0; next < gap.size(); ++next) {
    const int i = gap[next], column = i % kSide, row = i / kSide;
    if (column == 0 || row == 0 || column == kSide - 1 || row == kSide - 1) continue;
    for (int other : {i - 1, i + 1, i - kSide, i + kSide}) {
      if (margins[other] < 0 && !std::exchange(reached[other], 1)) gap.push_back(other);
    }
  }
  return gap;
}

Point gap_bottom(const ImageView& image, const Cue& cue, Point web, Point baseline) {
  const Point across = baseline * kCell, down = turned_right(across);
  const Point first = web - (across + down) * kHalf;
  Patch margins = smoothed(cue.margins(sample(image, lattice(first, across, down, kSide, kSide))));
  const int seed = gap_seed(margins);
  if (margins[seed] >= 0) return web;
  lower_to_floor(margins, margins[seed]);
  if (margins[seed] >= 0) return web;

  const std::vector<int> gap = flood(margins, seed);
  if (gap.size() < kLeastGapCells) return web;
  float bottom = 0;
  for (int i : gap) {
    if (i / kSide == kSide - 1) return web;
    const float below = margins[i + kSide];
    const float beyond = below >= 0 ? margins[i] / (margins[i] - below) : 0;
    bottom = std::max(bottom, float(i / kSide) + beyond);
  }
  float weight = 0, moment = 0;
  for (int i : gap) {
    const float share = std::max(float(i / kSide) + kTipRows - bottom, 0.f) * -margins[i];
    weight += share;
    moment += share * float(i % kSide);
  }
  return first + across * (moment / weight) + down * bottom;
}

}  // namespace

void refine_webs(const ImageView& image, const Cue& cue, Webs& webs) {
  if (!cue.selects_bright()) return;
  // Repeated, because moving the webs turns their common tangent.
  for (int pass = 0; pass < 3; ++pass) {
    const Point baseline = webs.right.end - webs.left.end;
    for (Separator* web : {&webs.left, &webs.right}) {
      if (web->open) web->end = gap_bottom(image, cue, web->end, baseline);
    }
  }
}

}  // namespace palmcore::roi
