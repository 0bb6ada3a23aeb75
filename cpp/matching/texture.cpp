#include "matching/texture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace palmcore {
namespace {

template <class Value>
float usable_sum(const Masking& masking, Value value) {
  std::int64_t sum = 1;
  for (int first = 0; first < kCoarseCells; first += kCoarseSide) {
    std::uint32_t row = 0;
    for (int i = first; i < first + kCoarseSide; ++i)
      row += value(i) & std::int8_t(masking.usable[i]);
    sum += row;
  }
  return float(sum);
}

// A float's bits are its logarithm, near enough, and the same on every platform.
int log_steps(float value) { return (std::bit_cast<int>(value) >> 19) - 127 * kStepsAnOctave; }

std::int8_t as_byte(float value) { return std::int8_t(std::clamp(value, -127.0f, 127.0f)); }

std::int8_t log_ratio(float above, float below) { return as_byte(float(log_steps(above / below))); }

// Strokes over their cells' brightness, in steps.
class Contrasts {
 public:
  static constexpr int kOffset = 12 * kStepsAnOctave, kLimit = 512;

  Contrasts(const Survey& survey, const std::int32_t* strokes, const Masking& masking) {
    constexpr int kDimmest = 16 * 8;
    for (int i = 0; i < kCoarseCells; ++i) {
      const float stroke = float(strokes[i]), light = float(survey.brightness[i]);
      const auto steps = std::int16_t(log_steps(stroke > 1 ? stroke : 1) -
                                      log_steps(light > kDimmest ? light : kDimmest) + kOffset);
      steps_[i] = std::min<std::int16_t>(steps | (masking.usable[i] ? 0 : kLimit), kLimit);
    }
    for (const std::int16_t steps : steps_) ++counts_[steps];
  }

  int percentile(int percent) const {
    const int most = percent * (kCoarseCells - counts_[kLimit]) / 100;
    int found = 0;
    for (int below = counts_[0]; below <= most && found < kLimit - 1;) below += counts_[++found];
    return found;
  }

  void add_levels(int median, int shift, const Masking& masking,
                  std::uint8_t* __restrict levels) const {
    for (int i = 0; i < kCoarseCells; ++i) {
      const auto above = std::int16_t((steps_[i] - median) * kLevelsAnOctave + kStepsAnOctave / 2);
      const auto level =
          std::clamp<std::int16_t>(std::int16_t((above >> 4) + kMedianLevel), 0, kLevels - 1);
      levels[i] |= std::uint8_t(level << shift) & masking.usable[i];
    }
  }

 private:
  std::int16_t steps_[kCoarseCells], counts_[kLimit + 1] = {};
};

}  // namespace

Texture measure_texture(const Survey& survey, const Masking& masking) {
  const auto total = [&](const std::int32_t* values) {
    return usable_sum(masking, [values](int i) { return values[i]; });
  };
  const float cells = masking.coverage.usable * kCoarseCells + 1,
              local = total(masking.local_energy);
  const int mean = int(local / cells);
  return {cells,
          total(survey.fine.energy),
          total(survey.coarse.energy),
          total(survey.grain),
          total(survey.slope),
          total(survey.slope_squared),
          local,
          usable_sum(masking, [&](int i) { return std::abs(masking.local_energy[i] - mean); })};
}

// No cell weighs more than a usual one, and the edge of a shadow or a border weighs nothing.
float steepness(const Survey& survey, const Masking& masking, const Texture& texture) {
  constexpr int kEdge = 5;
  const int mean = int(texture.slope / texture.cells) + 1;
  const auto capped = [&](int i) { return std::min(survey.slope[i], mean); };
  const int usual = int(usable_sum(masking, capped) / texture.cells) + 1;
  Survey::Sums weights, weighted;
  for (int i = 0; i < kCoarseCells; ++i) {
    const int slope = survey.slope[i];
    weights[i] = (slope < usual ? slope : usual) & -(slope <= kEdge * usual);
    const float even = float(slope) * float(slope + 16) + 1;
    weighted[i] = int(float(weights[i] * 16) * float(survey.slope_squared[i]) / even + 0.5f);
  }
  return usable_sum(masking, [&](int i) { return weighted[i]; }) /
         usable_sum(masking, [&](int i) { return weights[i]; });
}

Strokes describe_strokes(const Survey& survey, const Masking& masking, const Texture& texture,
                         const SelfLikeness& self) {
  constexpr int kUsualContrast = Contrasts::kOffset + 8 * kStepsAnOctave;
  Strokes strokes{};
  std::int8_t* look = strokes.looks;
  *look++ = as_byte(self.smoothness / kSmoothnessUnit);
  *look++ = as_byte(self.drift / kDriftUnit);
  *look++ = as_byte(64 * self.repetition);
  *look++ = log_ratio(texture.coarse, texture.fine);
  *look++ = log_ratio(texture.fine, texture.grain);
  *look++ = log_ratio(texture.fine, texture.slope);
  *look++ = log_ratio(texture.spread, texture.local);
  // Steps that are few and steep are the edges of blocks or shadows.
  *look++ = log_ratio(texture.slope_squared * 16 * texture.cells, texture.slope * texture.slope);
  int shift = 0;
  for (const Survey::Scale* scale : {&survey.fine, &survey.coarse}) {
    const Contrasts dark(survey, scale->dark, masking), bright(survey, scale->bright, masking);
    const int median = dark.percentile(50);
    dark.add_levels(median, shift, masking, strokes.levels);
    shift += 4;
    *look++ = as_byte(float(median - kUsualContrast));
    // Creases are dark, where an edge or a ripple is as bright as it is dark.
    *look++ = as_byte(float(median - bright.percentile(50)));
    *look++ = as_byte(float(dark.percentile(95) - bright.percentile(95)));
  }
  return strokes;
}

}  // namespace palmcore
