#include "matching/encoder.hpp"

#include <cstring>

#include "filtering/border.hpp"
#include "matching/aligner.hpp"
#include "matching/texture.hpp"

namespace palmcore {
namespace {

// The coarse bank runs on the crop halved.
const Bank<std::int16_t> fine_bank(anisotropic_quadrants({2, 7, kMostFilterRadius, kOrientations,
                                                          true}));
const Bank<std::int16_t> coarse_bank(anisotropic_quadrants({2, 5, 7, kOrientations, true}));

// The ratios of a Survey's sums for white noise.
constexpr float kWhiteCoarseToFine = 0.47f, kWhiteFineToGrain = 3.35f;

void filter(const Bank<std::int16_t>& bank, const std::uint8_t* image, int side,
            std::uint8_t* cells, Survey::Scale& scale) {
  constexpr int kMargin = kMostFilterRadius + 1, kStride = kCropSide + 2 * kMargin;
  std::int16_t padded[kStride * kStride];
  const int stride = side + 2 * kMargin;
  copy_reflected(contiguous_view(image, side, side), -kMargin, -kMargin, stride, stride, padded);
  active_encoder_kernels().signs(bank.view(), padded + kMargin * stride + kMargin, stride, side,
                                 cells, scale);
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

}  // namespace

Quality encode(const std::uint8_t* crop, const std::uint8_t* mask, std::uint8_t* bytes) {
  Survey survey;
  Code code;
  std::uint8_t half[kFineCells];
  active_encoder_kernels().survey(crop, mask, survey, half);
  filter(fine_bank, crop, kCropSide, code.cells, survey.fine);
  filter(coarse_bank, half, kCropSide / 2, code.cells + kFineCells, survey.coarse);
  const Masking masking = find_usable_cells(survey);
  mask_cells(masking, code);
  pack(code, bytes);

  const Texture texture = measure_texture(survey, masking);
  const SelfLikeness self = Aligner::of_this_thread().self_likeness(bytes);
  const Strokes strokes = describe_strokes(survey, masking, texture, self);
  std::memcpy(bytes + kCodeBytes, &strokes, sizeof strokes);
  return {masking.coverage,
          texture.coarse / texture.fine / kWhiteCoarseToFine,
          texture.fine / texture.grain / kWhiteFineToGrain,
          texture.spread / texture.local,
          steepness(survey, masking, texture),
          self.repetition,
          self.drift,
          self.smoothness};
}

}  // namespace palmcore
