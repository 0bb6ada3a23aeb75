#include "roi/silhouette.hpp"

#include "roi/components.hpp"

namespace palmcore::roi {
namespace {

constexpr int kRegionsPerCue = 2, kLeastArea = 40;
// Highlights and deep creases leave holes up to this share of the region around them.
constexpr float kLargestHole = 0.12f;
// A region along more of the frame than this is the background.
constexpr float kMostFrameShare = 0.6f;
// The change across an edge that is beyond doubt, as a share of the brightness.
constexpr float kStrongEdge = 0.4f;

Samples colours_of(const ImageView& grid) {
  Samples colours(std::size_t(grid.width) * grid.height, grid.channels);
  for (int channel = 0; channel < grid.channels; ++channel) {
    float* plane = &colours.values[channel * colours.count];
    for (std::size_t i = 0; i < colours.count; ++i)
      plane[i] = grid.data[i * grid.channels + channel];
  }
  return colours;
}

// The faintness of the edge through each cell, in the channel that shows it best.
std::vector<float> edge_faintness(const Samples& colours, int width) {
  std::vector<float> edges(colours.count);
  for (int channel = 0; channel < colours.channels; ++channel) {
    const float* plane = colours.plane(channel);
    for (int i = width; i < int(colours.count) - width; ++i) {
      const float dx = plane[i + 1] - plane[i - 1], dy = plane[i + width] - plane[i - width];
      edges[i] = std::max(edges[i], std::sqrt(dx * dx + dy * dy) / (plane[i] + 30));
    }
  }
  for (float& edge : edges) edge = -std::log(std::min(edge / kStrongEdge + 0.02f, 1.f));
  return edges;
}

float outline_faintness(const ImageView& region, const std::vector<float>& edges) {
  const int width = region.width;
  float total = 0;
  int count = 0;
  for (int row = 1; row + 2 < region.height; ++row) {
    for (int i = row * width + 1, end = i + width - 3; i < end; ++i) {
      for (int next : {i + 1, i + width}) {
        if (region.data[i] == region.data[next]) continue;
        total += std::min(edges[i], edges[next]);
        ++count;
      }
    }
  }
  return count ? total / float(count) : INFINITY;
}

std::vector<Image> largest_regions(const ImageView& grid, const std::vector<float>& margins) {
  std::vector<std::uint8_t> mask(margins.size());
  std::ranges::transform(margins, mask.begin(), [](float margin) { return margin > 0; });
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
  const std::vector<float> edges = edge_faintness(colours, grid.width);
  std::vector<Silhouette> found;
  for (const Cue& cue : propose_cues(colours)) {
    for (Image& region : largest_regions(grid, cue.margins(colours))) {
      const float faintness = outline_faintness(region, edges);
      found.push_back({std::move(region), cue, faintness});
    }
  }
  std::ranges::stable_sort(found, {}, &Silhouette::faintness);
  return found;
}

}  // namespace palmcore::roi
