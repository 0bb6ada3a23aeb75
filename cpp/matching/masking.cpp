#include "matching/masking.hpp"

#include <algorithm>
#include <cstdlib>

namespace palmcore {
namespace {

// Local energy and local brightness for one grey level: of white noise's deviation, and of light.
constexpr int kEnergyUnit = 1400, kBrightnessUnit = 9 * 16;
// Rounding to 8 bits alone gives 0.3 of a unit.
constexpr int kLeastEnergy = kEnergyUnit * 9 / 10;
// Against the crop's median: weaker is a smudge or a border, stronger is not a crease.
constexpr int kEnergyRange = 4;
// A shadow's edge changes the light by this part of itself, and by many times the texture.
constexpr int kStepPart = 5, kStepToTexture = 4;

constexpr int kMostPercentNearCreases = 28;
constexpr int kWhite = 245, kBlack = 20;

// A grid whose edge cells repeat outwards.
class Padded {
 public:
  static constexpr int kBorder = 3, kStride = kCoarseSide + 2 * kBorder;

  explicit Padded(const std::int32_t* grid) {
    for (int y = 0; y < kStride; ++y) {
      const std::int32_t* in = grid + std::clamp(y - kBorder, 0, kCoarseSide - 1) * kCoarseSide;
      std::int32_t* out = values_ + y * kStride;
      for (int x = 0; x < kCoarseSide; ++x) out[kBorder + x] = in[x];
      for (int x = 0; x < kBorder; ++x) out[x] = in[0], out[kStride - 1 - x] = in[kCoarseSide - 1];
    }
  }

  // Sets each cell of `out` to function(pointer to that cell here).
  template <class Function>
  void map(std::int32_t* __restrict out, Function function) const {
    for (int y = 0; y < kCoarseSide; ++y) {
      const std::int32_t* row = values_ + (y + kBorder) * kStride + kBorder;
      for (int x = 0; x < kCoarseSide; ++x) out[y * kCoarseSide + x] = function(row + x);
    }
  }

 private:
  std::int32_t values_[kStride * kStride];
};

void sum_neighbours(const std::int32_t* grid, std::int32_t* sums) {
  Padded(grid).map(sums, [](const std::int32_t* at) {
    const auto row = [at](int offset) { return at[offset - 1] + at[offset] + at[offset + 1]; };
    return row(-Padded::kStride) + row(0) + row(Padded::kStride);
  });
}

// The length of a gradient, within 12%.
int length(int x, int y) { return std::max(x, y) + std::min(x, y) / 2; }

int change(const std::int32_t* at, int offset) { return std::abs(at[offset] - at[-offset]); }

// The change of light across each cell that lasts: beside a crease, the light comes back.
void lasting_steps(const std::int32_t* light, std::int32_t* steps) {
  Padded(light).map(steps, [](const std::int32_t* at) {
    const auto along = [at](int step) {
      return std::min(change(at, 2 * step), change(at, 3 * step));
    };
    return length(along(1), along(Padded::kStride));
  });
}

// The local energy that one part in `parts` of the cells that count lies below.
template <class Counts>
int energy_quantile(const std::int32_t* energy, int parts, Counts counts) {
  std::int32_t sample[kCoarseCells / 4] = {};
  int count = 0;
  for (int y = 1; y < kCoarseSide; y += 3) {
    for (int x = 1; x < kCoarseSide; x += 3) {
      sample[count] = energy[y * kCoarseSide + x];
      count += counts(y * kCoarseSide + x);
    }
  }
  std::nth_element(sample, sample + count / parts, sample + count);
  return sample[count / parts];
}

int as_brightness(int energy) { return int(std::int64_t(energy) * kBrightnessUnit / kEnergyUnit); }

// Dappled light raises the median texture until its own edges pass for creases, so this looks for
// edges against the faintest texture. That takes in deep creases too, so the cells beside them are
// masked only when there are more than creases explain. Returns how many were.
int mask_dappled_light(const Survey& survey, const std::int32_t* light, const std::int32_t* steps,
                       int usable_cells, Masking& masking) {
  std::uint8_t* usable = masking.usable;
  const int faint = energy_quantile(masking.local_energy, 8, [=](int i) { return usable[i] != 0; });
  const int least_step = as_brightness((kStepToTexture - 1) * faint);
  Survey::Sums edges, near_edges;
  Padded(survey.brightness).map(edges, [](const std::int32_t* at) {
    return 9 * length(change(at, 1), change(at, Padded::kStride));
  });
  for (int i = 0; i < kCoarseCells; ++i) {
    const int step = std::min(edges[i], steps[i]);
    edges[i] = (step > least_step) & (step * (kStepPart + 1) > light[i]) & (usable[i] != 0);
  }
  sum_neighbours(edges, near_edges);
  int count = 0;
  for (int i = 0; i < kCoarseCells; ++i) count += (near_edges[i] != 0) & (usable[i] != 0);
  if (count * 100 <= usable_cells * kMostPercentNearCreases) return 0;
  for (int i = 0; i < kCoarseCells; ++i) usable[i] &= std::uint8_t(-(near_edges[i] == 0));
  return count;
}

}  // namespace

Masking find_usable_cells(const Survey& survey) {
  Masking masking;
  const std::int32_t* energy = masking.local_energy;
  Survey::Sums light, steps, foreign, near_foreign;
  sum_neighbours(survey.fine_energy, masking.local_energy);
  sum_neighbours(survey.brightness, light);
  lasting_steps(light, steps);
  const int texture = energy_quantile(energy, 2, [=](int i) { return energy[i] >= kLeastEnergy; });
  // Skin is never perfectly flat unless it is over-exposed, so such a cell is paint, as on a
  // border.
  for (int i = 0; i < kCoarseCells; ++i) {
    foreign[i] = (36 * survey.fine_energy[i] < kLeastEnergy) & (survey.brightness[i] < 16 * kWhite);
  }
  sum_neighbours(foreign, near_foreign);
  for (int i = 0; i < kCoarseCells; ++i) {
    foreign[i] = near_foreign[i] | survey.off_palm[i] | (energy[i] > kEnergyRange * texture);
  }
  sum_neighbours(foreign, near_foreign);

  const int least_energy = std::max(kLeastEnergy, texture / kEnergyRange);
  const int least_step = as_brightness(kStepToTexture * texture);
  int usable = 0, white = 0, black = 0, empty = 0;
  for (int i = 0; i < kCoarseCells; ++i) {
    const int brightness = survey.brightness[i];
    const int is_empty = (energy[i] < least_energy) | (brightness == 16 * 255) | (brightness == 0);
    const int is_edge = (steps[i] > least_step) & (steps[i] * kStepPart > light[i]);
    const int is_usable = !(is_empty | is_edge | (near_foreign[i] != 0));
    masking.usable[i] = std::uint8_t(-is_usable);
    usable += is_usable;
    empty += is_empty;
    white += is_empty & (brightness >= 16 * kWhite);
    black += is_empty & (brightness <= 16 * kBlack);
  }
  usable -= mask_dappled_light(survey, light, steps, usable, masking);
  constexpr float kCell = 1.0f / kCoarseCells;
  masking.coverage = {usable * kCell, white * kCell, black * kCell,
                      (empty - white - black) * kCell};
  return masking;
}

}  // namespace palmcore
