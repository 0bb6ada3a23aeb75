#include "matching/encoder.hpp"

#include <cmath>

#include "filtering/border.hpp"
#include "matching/aligner.hpp"

namespace palmcore {
namespace {

// The coarse bank runs on the crop halved.
const Bank<std::int16_t> fine_bank(anisotropic_quadrants({2, 7, kMostFilterRadius, kOrientations,
                                                          true}));
const Bank<std::int16_t> coarse_bank(anisotropic_quadrants({2, 5, 7, kOrientations, true}));

// The ratios of a Survey's sums for white noise.
constexpr float kWhiteCoarseToFine = 0.47f, kWhiteFineToGrain = 3.35f;

void filter(const Bank<std::int16_t>& bank, const std::uint8_t* image, int side,
            std::uint8_t* cells, std::int32_t* energy) {
  constexpr int kMargin = kMostFilterRadius + 1, kStride = kCropSide + 2 * kMargin;
  std::int16_t padded[kStride * kStride];
  const int stride = side + 2 * kMargin;
  copy_reflected(contiguous_view(image, side, side), -kMargin, -kMargin, stride, stride, padded);
  active_encoder_kernels().signs(bank.view(), padded + kMargin * stride + kMargin, stride, side,
                                 cells, energy);
}

void mask_cells(const Masking& masking, Code& code) {
  for (int y = 0; y < kFineSide; ++y) {
    std::uint8_t* __restrict row = code.cells + y * kFineSide;
    const std::uint8_t* usable = masking.usable + y / 2 * kCoarseSide;
    for (int x = 0; x < kCoarseSide; ++x) {
      row[2 * x] = (row[2 * x] & usable[x]) | (kMasked & ~usable[x]);
      row[2 * x + 1] = (row[2 * x + 1] & usable[x]) | (kMasked & ~usable[x]);
    }
  }
  for (int i = 0; i < kCoarseCells; ++i) {
    std::uint8_t& cell = code.cells[kFineCells + i];
    cell = (cell & masking.usable[i]) | (kMasked & ~masking.usable[i]);
  }
}

// One is added to each sum, so that a crop with nothing usable still gives numbers.
template <class Value>
float usable_sum(const Masking& masking, Value value) {
  std::int64_t sum = 1;
  for (int i = 0; i < kCoarseCells; ++i) sum += value(i) & std::int8_t(masking.usable[i]);
  return float(sum);
}

}  // namespace

Quality encode(const std::uint8_t* crop, const std::uint8_t* mask, std::uint8_t* bytes) {
  Survey survey;
  Code code;
  std::uint8_t half[kFineCells];
  active_encoder_kernels().survey(crop, mask, survey, half);
  filter(fine_bank, crop, kCropSide, code.cells, survey.fine_energy);
  filter(coarse_bank, half, kCropSide / 2, code.cells + kFineCells, survey.coarse_energy);
  const Masking masking = find_usable_cells(survey);
  mask_cells(masking, code);
  pack(code, bytes);

  const float fine = usable_sum(masking, [&](int i) { return survey.fine_energy[i]; });
  const float coarse = usable_sum(masking, [&](int i) { return survey.coarse_energy[i]; });
  const float grain = usable_sum(masking, [&](int i) { return survey.grain[i]; });
  const float local = usable_sum(masking, [&](int i) { return masking.local_energy[i]; });
  const int mean = int(local / (masking.coverage.usable * kCoarseCells + 1));
  const float spread =
      usable_sum(masking, [&](int i) { return std::abs(masking.local_energy[i] - mean); });
  return {masking.coverage, coarse / fine / kWhiteCoarseToFine, fine / grain / kWhiteFineToGrain,
          spread / local, Aligner::of_this_thread().repetition(bytes)};
}

}  // namespace palmcore
