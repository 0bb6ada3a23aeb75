#include "roi/detail.hpp"

#include <algorithm>
#include <cmath>

namespace palmcore::roi {
namespace {

using Directions = std::array<float, kDetailDirections>;

// It is the same for a crop that is mirrored or turned by a right angle.
float* summarise(const Directions& logs, float* out) {
  *out++ = (logs[0] + logs[1] + logs[2] + logs[3]) / 4;
  *out++ = std::ranges::min(logs);
  *out++ = std::ranges::max(logs);
  *out++ = std::hypot(logs[0] - logs[1], logs[2] - logs[3]);
  return out;
}

}  // namespace

Detail measure_detail(const std::uint8_t* crop, const std::uint8_t* mask) {
  DetailSums sums;
  active_detail_kernels().sum_detail(crop, mask, sums);
  // Each mean is raised by about the error of rounding, so that a blank crop gives numbers.
  const auto log_mean = [&](std::int32_t sum, int pixels) {
    return std::log(float(sum) / float(pixels * std::max(sums.cells, 1)) + 0.1f);
  };
  Detail detail;
  const float brightness = detail[0] = log_mean(sums.brightness, 4);
  detail[1] = log_mean(sums.grain, 4) - brightness;
  float* out = &detail[2];
  Directions finer{}, shares, ratios;
  for (int size = 0; size < kDetailSizes; ++size, finer = shares) {
    for (int i = 0; i < kDetailDirections; ++i) {
      shares[i] = log_mean(sums.bends[size][i], 4 * (size + 1) * (size + 1)) - brightness;
      ratios[i] = shares[i] - finer[i];
    }
    out = summarise(shares, out);
    if (size > 0) out = summarise(ratios, out);
  }
  return detail;
}

}  // namespace palmcore::roi
