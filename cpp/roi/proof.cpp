#include "roi/proof.hpp"

#include "roi/statistics.hpp"

namespace palmcore::roi {
namespace {

// The log of how far the region's colour lies from the background's, in units of a scatter that
// takes in three quarters of that background. A room is never plain by this measure.
float plainness(const ImageView& grid, const ImageView& region) {
  constexpr int kStep = 7;
  float best = 0;
  for (int channel = 0; channel < grid.channels; ++channel) {
    std::vector<int> inside, outside;
    for (int i = 0; i < grid.width * grid.height; i += kStep) {
      (region.data[i] ? inside : outside).push_back(grid.data[i * grid.channels + channel]);
    }
    if (inside.empty() || outside.empty()) break;
    const int background = quantile(outside, 0.5f);
    for (int& value : outside) value = std::abs(value - background);
    best = std::max(best, float(std::abs(quantile(std::move(inside), 0.5f) - background)) /
                              float(quantile(std::move(outside), 0.75f) + 2));
  }
  return std::log(best + 0.1f);
}

// Only a wrist or fingertips leave the picture, where a wall or a coat runs along its frame.
float frame_share(const ImageView& region) {
  const int width = region.width, last_row = (region.height - 1) * width;
  int count = 0;
  for (int x = 0; x < width; ++x) count += !!region.data[x] + !!region.data[last_row + x];
  for (int i = 0; i <= last_row; i += width)
    count += !!region.data[i] + !!region.data[i + width - 1];
  return float(count) / float(2 * (width + region.height));
}

}  // namespace

// The weights are those of a linear classifier between hands on rigs and parts of rooms. Each kind
// of evidence counts only up to its usual strength, so that none can make up for all the others.
float proof_of_hand(const ImageView& grid, const Reading& reading, std::size_t readings) {
  const auto& [left, middle, right, breadth, misfit] = reading.webs;
  const Image& region = reading.silhouette->region;
  return 4 * std::min(plainness(grid, region), 3.5f) +
         5.2f * std::min({left.abruptness, middle.abruptness, right.abruptness, 1.5f}) +
         3.5f * std::min({left.length, middle.length, right.length, 1.f}) +
         0.7f * std::log(float(readings)) - 13 * frame_share(region) - misfit - 15.9f;
}

}  // namespace palmcore::roi
