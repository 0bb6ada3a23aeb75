#include "matching/texture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace palmcore {
namespace {

template <class Value>
float usable_sum(const Masking& masking, Value value) {
  std::int64_t sum = 1;
  for (int i = 0; i < kCoarseCells; ++i) sum += value(i) & std::int8_t(masking.usable[i]);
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
      const int steps = log_steps(float(std::max(strokes[i], 1))) -
                        log_steps(float(std::max(survey.brightness[i], kDimmest))) + kOffset;
      steps_[i] = std::int16_t(masking.usable[i] ? steps : kLimit);
    }
    usable_ = below(kLimit);
  }

  int percentile(int percent) const {
    int found = 0;
    for (int step = kLimit / 2; step > 0; step /= 2) {
      found += 100 * below(found + step) <= percent * usable_ ? step : 0;
    }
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
  int below(int limit) const {
    std::int16_t count = 0;
    for (const std::int16_t steps : steps_) count += steps < std::int16_t(limit);
    return count;
  }

  std::int16_t steps_[kCoarseCells];
  int usable_;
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

// No cell weighs more than the mean one, so that a single shadow's edge counts for little.
float steepness(const Survey& survey, const Masking& masking, const Texture& texture) {
  const int mean = int(texture.slope / texture.cells) + 1;
  const auto weight = [&](int i) { return std::min(survey.slope[i], mean); };
  const auto weighted = [&](int i) {
    const float slope = float(survey.slope[i]);
    return int(float(weight(i) * 16) * float(survey.slope_squared[i]) / (slope * (slope + 16) + 1) +
               0.5f);
  };
  return usable_sum(masking, weighted) / usable_sum(masking, weight);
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
