#include "matching/masking.hpp"

#include <algorithm>

namespace palmcore {
namespace {

// The local energy of white noise with a deviation of one grey level.
constexpr int kEnergyUnit = 1400;
// Rounding to 8 bits alone gives 0.3 of a unit.
constexpr int kLeastEnergy = kEnergyUnit * 9 / 10;
constexpr int kWhite = 245, kBlack = 20;

// A grid whose edge cells repeat outwards.
class Padded {
 public:
  static constexpr int kBorder = 1, kStride = kCoarseSide + 2 * kBorder;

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

}  // namespace

Masking find_usable_cells(const Survey& survey) {
  Masking masking;
  const std::int32_t* energy = masking.local_energy;
  Survey::Sums foreign, near_foreign;
  sum_neighbours(survey.fine.energy, masking.local_energy);
  // Skin is never perfectly flat unless it is over-exposed, so such a cell is paint, as on a
  // border.
  for (int i = 0; i < kCoarseCells; ++i) {
    foreign[i] = (36 * survey.fine.energy[i] < kLeastEnergy) & (survey.brightness[i] < 16 * kWhite);
  }
  sum_neighbours(foreign, near_foreign);
  for (int i = 0; i < kCoarseCells; ++i) {
    foreign[i] = near_foreign[i] | survey.off_palm[i];
  }
  sum_neighbours(foreign, near_foreign);

  int usable = 0, white = 0, black = 0, empty = 0;
  for (int i = 0; i < kCoarseCells; ++i) {
    const int brightness = survey.brightness[i];
    const int is_empty = (energy[i] < kLeastEnergy) | (brightness == 16 * 255) | (brightness == 0);
    const int is_usable = !(is_empty | (near_foreign[i] != 0));
    masking.usable[i] = std::uint8_t(-is_usable);
    usable += is_usable;
    empty += is_empty;
    white += is_empty & (brightness >= 16 * kWhite);
    black += is_empty & (brightness <= 16 * kBlack);
  }
  constexpr float kCell = 1.0f / kCoarseCells;
  masking.coverage = {usable * kCell, white * kCell, black * kCell,
                      (empty - white - black) * kCell};
  return masking;
}

}  // namespace palmcore
