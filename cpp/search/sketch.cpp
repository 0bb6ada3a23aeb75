#include "search/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/parallel.hpp"
#include "search/ranking.hpp"

namespace palmcore {
namespace {

// The direction across each orientation's lines, in thousandths.
constexpr int kCos[kOrientations] = {1000, 866, 500, 0, -500, -866};
constexpr int kSin[kOrientations] = {0, 500, 866, 1000, 866, 500};

constexpr int kCellPixels = kCropSide / kCoarseSide;

// Lines change slowly along their length, so strokes are long and sites lie far apart that way.
constexpr double kStrokeAcross = 3, kStrokeAlong = 5.5;  // Deviations, in pixels.
constexpr int kSitesAcross = 6, kSitesAlong = 13;        // Spacings, in pixels.
// Taking out part of the surroundings removes much of what all palms have in common.
constexpr double kSurround = 8, kSurroundShare = 0.55;

// The taps' magnitudes add up to less than 2 * kTapScale, and no sum overflows.
constexpr int kTapScale = 128;
static_assert(2 * kTapScale * kMostContrast <= INT16_MAX);

StrokeFilters make_filters() {
  StrokeFilters filters;
  for (int k = 0; k < kOrientations; ++k) {
    double stroke[kTaps], surround[kTaps], stroke_sum = 0, surround_sum = 0;
    for (int tap = 0; tap < kTaps; ++tap) {
      const int x = (tap % kTapSide - kTapRadius) * kCellPixels;
      const int y = (tap / kTapSide - kTapRadius) * kCellPixels;
      const double across = (x * kCos[k] + y * kSin[k]) / (1000 * kStrokeAcross);
      const double along = (y * kCos[k] - x * kSin[k]) / (1000 * kStrokeAlong);
      stroke_sum += stroke[tap] = std::exp(-(across * across + along * along) / 2);
      surround_sum += surround[tap] = std::exp(-(x * x + y * y) / (2 * kSurround * kSurround));
    }
    for (int tap = 0; tap < kTaps; ++tap) {
      const double value = stroke[tap] / stroke_sum - kSurroundShare * surround[tap] / surround_sum;
      filters.taps[k][tap] = std::int16_t(std::lround(kTapScale * value));
    }
  }
  return filters;
}

// Each orientation has a brick lattice turned its way. A quadrant keeps its most central sites.
std::array<Site, kSketchBits> make_sites() {
  constexpr int kHalf = kCoarseSide / 2, kUnit = 4000;  // Places count quarters of thousandths.
  std::vector<Site> quadrants[kQuadrants];
  for (int k = 0; k < kOrientations; ++k) {
    for (int i = -kCoarseSide; i <= kCoarseSide; ++i) {
      for (int j = -kCoarseSide; j <= kCoarseSide; ++j) {
        const int across = 4 * i * kSitesAcross;
        const int along = (4 * j + 2 * (i & 1) + (k & 1)) * kSitesAlong;
        const int x = across * kCos[k] - along * kSin[k] + kUnit * kCropSide / 2;
        const int y = across * kSin[k] + along * kCos[k] + kUnit * kCropSide / 2;
        if (std::min(x, y) < 0 || std::max(x, y) >= kUnit * kCropSide) continue;
        const Site site{k, y / (kUnit * kCellPixels), x / (kUnit * kCellPixels)};
        quadrants[site.y / kHalf * 2 + site.x / kHalf].push_back(site);
      }
    }
  }
  std::array<Site, kSketchBits> sites;
  for (int quadrant = 0; quadrant < kQuadrants; ++quadrant) {
    std::ranges::stable_sort(quadrants[quadrant], {}, [](const Site& site) {
      return std::max(std::abs(2 * site.x + 1 - kCoarseSide),
                      std::abs(2 * site.y + 1 - kCoarseSide));
    });
    std::copy_n(quadrants[quadrant].begin(), kQuadrantBits, &sites[quadrant * kQuadrantBits]);
  }
  return sites;
}

// Built on loading: a lock around lazy construction could be held at the moment of a fork.
const StrokeFilters filters = make_filters();
const std::array<Site, kSketchBits> sites = make_sites();
const auto site_offsets = [] {
  std::array<std::uint16_t, kSketchBits> offsets;
  std::ranges::transform(sites, offsets.begin(), [](Site site) {
    return std::uint16_t((site.orientation * kCoarseSide + site.y) * kCoarseSide + site.x);
  });
  return offsets;
}();

}  // namespace

const std::array<Site, kSketchBits>& sketch_sites() { return sites; }

void extract_features(const std::uint8_t* packed_code, Features& features) {
  active_ranking_kernels().extract_features(packed_code, filters, features);
}

void make_sketches(std::span<const std::uint8_t* const> packed_codes, std::uint8_t* sketches) {
  parallel_for(packed_codes.size(), 32, [&](std::size_t begin, std::size_t end) {
    Features features;
    for (std::size_t index = begin; index < end; ++index) {
      extract_features(packed_codes[index], features);
      const auto* values = reinterpret_cast<const std::int16_t*>(features.values);
      for (int byte = 0; byte < kSketchBytes; ++byte) {
        int bits = 0;
        for (int bit = 7; bit >= 0; --bit)
          bits = 2 * bits + (values[site_offsets[8 * byte + bit]] > 0);
        sketches[index * kSketchBytes + byte] = std::uint8_t(bits);
      }
    }
  });
}

}  // namespace palmcore
