#include "roi/silhouette.hpp"

#include <cstring>

#include "roi/components.hpp"
#include "roi/statistics.hpp"

namespace palmcore::roi {
namespace {

constexpr int kRegionsPerCue = 2, kLeastArea = 40;
// Highlights and deep creases leave holes up to this share of the region around them.
constexpr float kLargestHole = 0.5f;
// A region along more of the frame than this is the background.
constexpr float kMostFrameShare = 0.6f;
// The change across an edge that is beyond doubt, as a share of the brightness.
constexpr float kStrongEdge = 0.4f;
// A hand's outline is sharper than the picture's usual edge, and its colour lies outside the
// background's scatter. The logs of these two ratios sum to less for a patch of mere texture.
constexpr float kLeastDistinctness = 3;
constexpr std::size_t kSparseStep = 29;  // Medians need only a sample of the cells.

Samples colours_of(const ImageView& grid) {
  Samples colours(std::size_t(grid.width) * grid.height, grid.channels);
  for (int channel = 0; channel < grid.channels; ++channel) {
    float* plane = &colours.values[channel * colours.count];
    for (std::size_t i = 0; i < colours.count; ++i)
      plane[i] = grid.data[i * grid.channels + channel];
  }
  return colours;
}

// The change across each cell, as a share of its brightness, in the channel that shows it best.
std::vector<float> edge_strengths(const Samples& colours, int width) {
  std::vector<float> edges(colours.count);
  for (int channel = 0; channel < colours.channels; ++channel) {
    const float* plane = colours.plane(channel);
    for (int i = width; i < int(colours.count) - width; ++i) {
      const float dx = plane[i + 1] - plane[i - 1], dy = plane[i + width] - plane[i - width];
      edges[i] = larger(edges[i], std::sqrt(dx * dx + dy * dy) / (plane[i] + 30));
    }
  }
  return edges;
}

float log_strength(float edge) { return std::log(edge / kStrongEdge + 0.02f); }

struct Outline {
  float faintness = 0, log_strength = 0;
};

Outline measure_outline(const ImageView& region, const std::vector<float>& edges) {
  constexpr int kStride = 8;
  const int width = region.width, end = (region.height - 2) * width;
  Outline total;
  int count = 0;
  for (int step : {1, width}) {
    for (int block = width; block < end; block += kStride) {
      const std::uint8_t* cells = region.data + block;
      if (block + kStride <= end && std::memcmp(cells, cells + step, kStride) == 0) continue;
      for (int i = block; i < std::min(block + kStride, end); ++i) {
        if (region.data[i] == region.data[i + step] || i % width == 0 || i % width >= width - 2)
          continue;
        const float strength = log_strength(std::max(edges[i], edges[i + step]));
        total.faintness += std::max(-strength, 0.f);
        total.log_strength += std::min(strength, 0.7f);
        ++count;
      }
    }
  }
  if (count == 0) return {INFINITY, -INFINITY};
  return {total.faintness / float(count), total.log_strength / float(count)};
}

// The log of how far the region's values lie from the background's, in units of its scatter.
float separation(const ImageView& region, const std::vector<float>& values) {
  std::vector<float> inside, outside;
  for (std::size_t i = 0; i < values.size(); i += kSparseStep) {
    (region.data[i] ? inside : outside).push_back(values[i]);
  }
  if (inside.empty() || outside.empty()) return -INFINITY;
  const float background = quantile(outside, 0.5f);
  for (float& value : outside) value = std::abs(value - background);
  return std::log(std::abs(quantile(std::move(inside), 0.5f) - background) /
                      (quantile(std::move(outside), 0.5f) + 0.5f) +
                  0.1f);
}

std::vector<Image> largest_regions(const ImageView& grid, const Cue& cue,
                                   const std::vector<float>& values) {
  std::vector<std::uint8_t> mask(values.size());
  std::ranges::transform(values, mask.begin(),
                         [cue](float value) { return (value > cue.low) & (value < cue.high); });
  Components parts(mask, grid.width, grid.height);
  parts.fill_holes(kLargestHole);
  const auto& runs = parts.runs();

  std::vector<int> roots;
  const float most_frame_cells = kMostFrameShare * 2 * float(grid.width + grid.height);
  for (int i = 0; i < int(runs.size()); ++i) {
    const auto& run = runs[i];
    if (run.root == i && run.set && run.area >= kLeastArea &&
        float(run.frame_cells) <= most_frame_cells) {
      roots.push_back(i);
    }
  }
  std::ranges::stable_sort(roots, std::greater{}, [&](int root) { return runs[root].area; });

  std::vector<Image> regions;
  for (int root : roots) {
    if (regions.size() == kRegionsPerCue || 8 * runs[root].area < runs[roots[0]].area) break;
    auto& cells = regions.emplace_back(grid.width, grid.height, 1, grid.origin, grid.pitch).pixels;
    for (const auto& run : runs) {
      if (run.root == root) std::fill(cells.begin() + run.begin, cells.begin() + run.end, 255);
    }
  }
  return regions;
}

}  // namespace

bool Silhouette::contains(Point point) const {
  if (!region.covers(point)) return false;
  const Point cell = region.from_source(point);
  return region.data[std::min(int(cell.y + 0.5f), region.height - 1) * region.width +
                     std::min(int(cell.x + 0.5f), region.width - 1)];
}

float Silhouette::reach(Point start, Point direction, float limit) const {
  float distance = 0;
  while (distance < limit && contains(start + direction * distance)) distance += region.pitch / 2;
  return distance;
}

std::vector<Silhouette> find_silhouettes(const ImageView& grid) {
  const Samples colours = colours_of(grid);
  const std::vector<float> edges = edge_strengths(colours, grid.width);
  std::vector<float> sparse_edges;
  for (std::size_t i = 0; i < edges.size(); i += kSparseStep) sparse_edges.push_back(edges[i]);
  const float usual_strength = log_strength(quantile(std::move(sparse_edges), 0.5f));

  std::vector<Silhouette> found;
  for (const Cue& cue : propose_cues(colours)) {
    const std::vector<float> values = cue.values(colours);
    for (Image& region : largest_regions(grid, cue, values)) {
      const auto [faintness, strength] = measure_outline(region, edges);
      const float prominence = strength - usual_strength;
      if (prominence + separation(region, values) < kLeastDistinctness) continue;
      found.push_back({std::move(region), cue, faintness, prominence});
    }
  }
  std::ranges::stable_sort(found, {}, &Silhouette::faintness);
  return found;
}

}  // namespace palmcore::roi
