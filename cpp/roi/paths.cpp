#include "roi/paths.hpp"
#include <utility>

#include "roi/statistics.hpp"

namespace palmcore::roi {
namespace {

constexpr int kAngles = Rings::kAngles, kRings = Rings::kCount;
constexpr int kPalmRings = 9;  // These are on the palm itself, and show how dark its creases are.

// A line must be deeper than those creases, within these shares of the brightness.
constexpr float kFaintestLine = 0.06f, kPlainestLine = 0.4f;
// For each ring crossed, against a gain of 1 on a gap or a dark line.
constexpr float kSkinCost = 1.5f, kBendCost = 0.1f;
constexpr std::size_t kLeastSteps = 3, kLeastBranchSteps = 11, kMostPaths = 16;

using Cells = std::vector<float>;

float crease_depth(const Valleys& valleys) {
  Cells palm(kPalmRings * kAngles / 3);
  for (std::size_t i = 0; i < palm.size(); ++i) palm[i] = valleys.depths[3 * i];
  return std::clamp(1.4f * quantile(std::move(palm), 0.95f), kFaintestLine, kPlainestLine);
}

// Positive on gaps, and on lines deeper than `least`.
float evidence(float depth, std::uint8_t gap, float least) {
  const float line = smaller(depth * (2 / least) - 2, 1.f);
  return larger(line, float(gap) * (1 + kSkinCost) - kSkinCost);
}

// The best total of evidence along any path that comes inwards to each cell.
Cells accumulate(const Valleys& valleys, float least) {
  Cells totals(Rings::kCells);
  for (int i = 0; i < Rings::kCells; ++i) {
    totals[i] = evidence(valleys.depths[i], valleys.gaps[i], least);
  }
  for (int ring = kRings - 2; ring >= 0; --ring) {
    const Rings::Wrapped outer(&totals[(ring + 1) * kAngles]);
    float* total = &totals[ring * kAngles];
    for (int i = 0; i < kAngles; ++i) {
      const float near = larger(outer[i - 1], outer[i + 1]) - kBendCost;
      const float far = larger(outer[i - 2], outer[i + 2]) - 4 * kBendCost;
      total[i] += larger(larger(outer[i], 0.f), larger(near, far));
    }
  }
  return totals;
}

bool is_peak(const Cells& totals, int here) {
  const int ring = here / kAngles;
  if (ring > 0 && totals[here - kAngles] > totals[here]) return false;
  if (ring + 1 < kRings && totals[here + kAngles] > totals[here]) return false;
  const int reach = Rings::angles_in(0.1f, ring);
  for (int other = larger(ring - 2, 0); other <= std::min(ring + 2, kRings - 1); ++other) {
    for (int shift = -reach; shift <= reach; ++shift) {
      const int there = Rings::cell(other, here % kAngles + shift);
      if (totals[there] > totals[here] || (totals[there] == totals[here] && there < here))
        return false;
    }
  }
  return true;
}

// The middle of the stretch of gap that holds this cell, and its width in cells.
std::pair<int, int> gap_around(const Valleys& valleys, int cell) {
  if (!valleys.gaps[cell]) return {cell, 0};
  const auto beside = [&](int shift) {
    return Rings::cell(cell / kAngles, cell % kAngles + shift);
  };
  int before = 0, after = 0;
  while (valleys.gaps[beside(-before - 1)]) ++before;
  while (valleys.gaps[beside(after + 1)]) ++after;
  return {beside((after - before) / 2), before + after + 1};
}

// Whether the cell starts a stretch of gap that has none below it.
bool starts_gap_bottom(const Valleys& valleys, int cell) {
  const int ring = cell / kAngles, angle = cell % kAngles;
  if (ring == 0 || valleys.gaps[Rings::cell(ring, angle - 1)]) return false;
  const int width = gap_around(valleys, cell).second;
  for (int shift = -2; shift < width + 2; ++shift) {
    if (valleys.gaps[Rings::cell(ring - 1, angle + shift)]) return false;
  }
  return true;
}

// The cells where a total peaks, the highest first. Then the bottoms of gaps, for the case where a
// crease leads on from one into another.
std::vector<int> path_ends(const Valleys& valleys, const Cells& totals) {
  std::vector<int> peaks, bottoms;
  constexpr int kBlock = 32;  // Most blocks hold nothing, which a vectorised count shows.
  constexpr float kLeast = kLeastSteps - 0.5f;
  for (int first = 0; first < Rings::kCells; first += kBlock) {
    int strong = 0;
    for (int i = 0; i < kBlock; ++i) strong += totals[first + i] >= kLeast;
    if (strong == 0) continue;
    for (int i = first; i < first + kBlock; ++i) {
      if (totals[i] < kLeast) continue;
      if (is_peak(totals, i)) peaks.push_back(i);
      if (valleys.gaps[i] && starts_gap_bottom(valleys, i)) bottoms.push_back(i);
    }
  }
  std::ranges::stable_sort(peaks, std::greater{}, [&](int end) { return totals[end]; });
  peaks.insert(peaks.end(), bottoms.begin(), bottoms.end());
  return peaks;
}

// The cell on the next ring out that the best path to `cell` came from, or -1.
int upstream(const Cells& totals, int cell) {
  const int ring = cell / kAngles + 1;
  if (ring == kRings) return -1;
  int best = cell + kAngles;
  for (int shift : {-1, 1, -2, 2}) {
    const int other = Rings::cell(ring, cell % kAngles + shift);
    if (totals[other] > totals[best]) best = other;
  }
  return totals[best] > 0 ? best : -1;
}

}  // namespace

std::vector<Path> trace_paths(const Rings& rings, const Cue& cue) {
  const Valleys valleys(rings, cue.margins(rings.colours));
  const Cells totals = accumulate(valleys, crease_depth(valleys));
  std::vector<Path> paths;
  std::vector<std::uint8_t> taken(totals.size());
  for (int cell : path_ends(valleys, totals)) {
    Path path;
    for (; cell >= 0; cell = upstream(totals, cell)) {
      const auto [middle, width] = gap_around(valleys, cell);
      // It ends on joining a stronger path, of which it may be a mere side branch.
      if (std::exchange(taken[middle], 1)) break;
      const float arc = Rings::kAngleStep * Rings::radius_of(cell / kAngles);
      path.push_back({rings.points[middle], float(width) * arc, totals[cell] * Rings::kStep});
      cell = middle;
    }
    const std::size_t own_gap = std::ranges::count_if(path, [](Step step) { return step.gap > 0; });
    const bool branch = cell >= 0 && own_gap < kLeastSteps;
    if (path.size() < (branch ? kLeastBranchSteps : kLeastSteps)) continue;
    paths.push_back(std::move(path));
    if (paths.size() == kMostPaths) break;
  }
  return paths;
}

}  // namespace palmcore::roi
