#include "matching/survey.hpp"

#include "filtering/folded.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

// Sums pixel(y, x) over each coarse cell.
template <class Pixel>
PALMCORE_INLINE void sum_cells(std::int32_t* __restrict sums, Pixel pixel) {
  for (int y = 0; y < kCropSide; y += 4, sums += kCoarseSide) {
    alignas(64) std::uint16_t columns[kCropSide];
    for (int x = 0; x < kCropSide; ++x) {
      columns[x] = std::uint16_t(pixel(y, x) + pixel(y + 1, x) + pixel(y + 2, x) + pixel(y + 3, x));
    }
    for (int x = 0; x < kCoarseSide; ++x) {
      sums[x] = columns[4 * x] + columns[4 * x + 1] + columns[4 * x + 2] + columns[4 * x + 3];
    }
  }
}

void survey(const std::uint8_t* __restrict crop, const std::uint8_t* __restrict mask,
            Survey& __restrict sums, std::uint8_t* __restrict half) {
  sum_cells(sums.brightness, [crop](int y, int x) { return crop[y * kCropSide + x]; });
  sum_cells(sums.off_palm, [mask](int y, int x) { return mask[y * kCropSide + x] == 0; });

  // The second difference along both axes, left at zero on the crop's edge.
  alignas(64) std::int16_t bends[kCropSide + 2][kCropSide];
  for (int y = 0; y < kCropSide; ++y) {
    const std::uint8_t* row = crop + max(1, min(y, kCropSide - 2)) * kCropSide;
    for (int x = 0; x < kCropSide; ++x) {
      bends[y + 1][x] = std::int16_t(row[x - kCropSide] - 2 * row[x] + row[x + kCropSide]);
    }
  }
  bends[0][kCropSide - 1] = bends[kCropSide + 1][0] = 0;
  const auto* flat = reinterpret_cast<const std::int16_t*>(bends) + kCropSide;
  sum_cells(sums.grain, [flat](int y, int x) {
    const std::int16_t* at = flat + y * kCropSide + x;
    const auto bend = std::int16_t(at[-1] - 2 * at[0] + at[1]);
    return std::int16_t(max<std::int16_t>(bend, -bend) & -(std::uint8_t(x - 1) < kCropSide - 2));
  });

  for (int y = 0; y < kCropSide / 2; ++y) {
    const std::uint8_t *top = crop + 2 * y * kCropSide, *bottom = top + kCropSide;
    for (int x = 0; x < kCropSide / 2; ++x) {
      half[y * kCropSide / 2 + x] = std::uint8_t(
          std::uint16_t(top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] + 2) >> 2);
    }
  }
}

void signs(const BankView<std::int16_t>& bank, const std::int16_t* first, std::ptrdiff_t stride,
           int side, std::uint8_t* cells, std::int32_t* energy) {
  using Sum = Vec<std::int32_t>;
  constexpr int kWidth = kLanes<std::int32_t>;
  Vec<std::int16_t> scratch[(kCropSide + 2 * kMostFilterRadius) * (kMostFilterRadius + 1)];
  alignas(64) std::int32_t sizes[kFineCells], bits[kFineCells];
  const int grid = side / 2;
  for (int x = 0; x < grid; x += kWidth) {
    const Strip<std::int16_t> strip(bank, first + 2 * x, stride, side, scratch);
    for (int y = 0; y < grid; y += kRowsAtOnce) {
      Sum even[4][kRowsAtOnce], odd[2][kRowsAtOnce];
      strip.sums(2 * y, 2, even, odd);
      for (int i = 0; i < kRowsAtOnce; ++i) {
        const Sum responses[kOrientations] = {
            even[0][i], even[1][i] + odd[0][i], even[2][i] + odd[1][i],
            even[3][i], even[2][i] - odd[1][i], even[1][i] - odd[0][i]};
        Sum cell{}, size{};
        for (int k = 0; k < kOrientations; ++k) {
          cell = responses[k] > 0 ? cell | 1 << k : cell;
          size += max(responses[k], -responses[k]) >> 14;
        }
        store(bits + (y + i) * grid + x,
              cell == kMasked ? splat<std::int32_t>(kInsteadOfMasked) : cell);
        store(sizes + (y + i) * grid + x, size);
      }
    }
  }
  for (int i = 0; i < grid * grid; ++i) cells[i] = std::uint8_t(bits[i]);
  for (int y = 0; y < kCoarseSide; ++y, energy += kCoarseSide) {
    if (grid == kCoarseSide) {
      for (int x = 0; x < kCoarseSide; ++x) energy[x] = 4 * sizes[y * kCoarseSide + x];
    } else {
      const std::int32_t *top = sizes + 2 * y * kFineSide, *bottom = top + kFineSide;
      for (int x = 0; x < kCoarseSide; ++x)
        energy[x] = top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1];
    }
  }
}

}  // namespace

const EncoderKernels encoder_kernels = {survey, signs};

}  // namespace palmcore::PALMCORE_ISA
