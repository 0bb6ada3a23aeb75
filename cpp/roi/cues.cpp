#include "roi/cues.hpp"

#include <array>
#include <numeric>

namespace palmcore::roi {
namespace {

constexpr float kUnbounded = 1e6f;
// Added to the brightness, so that the noise of dark pixels does not pass for colour.
constexpr float kDarkLevel = 20;
// The least distance between class means, in grey levels and in hundredths of the brightness.
constexpr float kLeastContrast = 8, kLeastChromaticContrast = 3;

// Otsu's thresholds, for two classes and for three.
struct Splits {
  float middle, lower, upper;
  float contrast;  // between the means of the two classes
};

Splits split(const std::vector<float>& values) {
  constexpr int kBins = 64;
  const auto [least, most] = std::ranges::minmax(values);
  const float width = std::max(most - least, 1e-3f) / kBins;
  std::array<float, kBins + 1> counts{}, sums{};
  for (float value : values) ++counts[1 + std::min(int((value - least) / width), kBins - 1)];
  for (int bin = 1; bin <= kBins; ++bin) {
    sums[bin] = sums[bin - 1] + counts[bin] * float(bin);
    counts[bin] += counts[bin - 1];
  }
  const auto mean = [&](int from, int to) {
    return (sums[to] - sums[from]) / std::max(counts[to] - counts[from], 1.f);
  };
  const auto gain = [&](int from, int to) { return mean(from, to) * (sums[to] - sums[from]); };
  // Midway between the class means, which also settles ties across empty bins.
  const auto level = [&](int from, int at, int to) {
    return least + width * ((mean(from, at) + mean(at, to)) / 2 - 0.5f);
  };
  Splits splits{};
  float best_of_two = -1, best_of_three = -1;
  for (int a = 1; a < kBins; ++a) {
    if (const float total = gain(0, a) + gain(a, kBins); total > best_of_two) {
      best_of_two = total;
      splits.middle = level(0, a, kBins);
      splits.contrast = width * (mean(a, kBins) - mean(0, a));
    }
    for (int b = a + 1; b < kBins; ++b) {
      if (const float total = gain(0, a) + gain(a, b) + gain(b, kBins); total > best_of_three) {
        best_of_three = total;
        splits.lower = level(0, a, b);
        splits.upper = level(a, b, kBins);
      }
    }
  }
  return splits;
}

Cue chromatic(float first, float last) {
  return {{100 * first, -100 * (first + last), 100 * last}, true, 0, 0};
}

// The direction in which the picture's colours differ most, whatever their brightness.
Cue main_chromatic_axis(const Samples& picture) {
  const std::vector<float> u = chromatic(1, 0).values(picture), v = chromatic(0, 1).values(picture);
  const auto covariance = [](const std::vector<float>& a, const std::vector<float>& b) {
    const auto sum = [](const auto& values) {
      return std::reduce(values.begin(), values.end(), 0.);
    };
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.) -
           sum(a) * sum(b) / double(a.size());
  };
  const double angle = std::atan2(2 * covariance(u, v), covariance(u, u) - covariance(v, v)) / 2;
  return chromatic(float(std::cos(angle)), float(std::sin(angle)));
}

}  // namespace

std::vector<float> Cue::values(const Samples& samples) const {
  std::vector<float> out(samples.count);
  const float *first = samples.plane(0), *green = samples.plane(1), *last = samples.plane(2);
  const auto [a, b, c] = weights;
  const float slope = chromatic ? 1 : 0, offset = chromatic ? kDarkLevel : 1;
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = (a * first[i] + c * last[i] + b * green[i]) /
             (slope * grey_of(first[i], green[i], last[i]) + offset);
  }
  return out;
}

std::vector<float> Cue::margins(const Samples& samples) const {
  std::vector<float> out = values(samples);
  for (float& value : out) value = std::min(value - low, high - value);
  return out;
}

std::vector<Cue> propose_cues(const Samples& picture) {
  std::vector<Cue> likely, others;
  const auto propose = [&](Cue cue, bool either_side) {
    const Splits splits = split(cue.values(picture));
    if (splits.contrast < (cue.chromatic ? kLeastChromaticContrast : kLeastContrast)) return;
    const auto add = [&](std::vector<Cue>& list, float low, float high) {
      cue.low = low;
      cue.high = high;
      list.push_back(cue);
    };
    add(likely, splits.middle, kUnbounded);
    add(others, splits.lower, kUnbounded);
    add(others, splits.upper, kUnbounded);
    const float near = 0.38f * splits.contrast;
    add(others, splits.middle - near, kUnbounded);
    if (!either_side) return;
    add(others, -kUnbounded, splits.middle + near);
    add(likely, -kUnbounded, splits.middle);
    add(others, -kUnbounded, splits.upper);
    add(others, -kUnbounded, splits.lower);
    add(others, splits.lower, splits.upper);
  };
  if (picture.channels == 3) {
    // All skin is redder than it is green, and red is either the first channel or the last.
    propose(chromatic(1, 0), false);
    propose(chromatic(0, 1), false);
    propose(main_chromatic_axis(picture), true);
  }
  propose({{0.25f, 0.5f, 0.25f}, false, 0, 0}, true);
  likely.insert(likely.end(), others.begin(), others.end());
  return likely;
}

}  // namespace palmcore::roi
