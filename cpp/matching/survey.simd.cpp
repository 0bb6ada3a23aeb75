#include "matching/survey.hpp"

#include "filtering/folded.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

// Four squares of this fit in sixteen bits.
constexpr std::uint8_t kMostSlope = 127;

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

  // The larger of the steps to the right and down. The last row repeats the one before.
  alignas(64) std::uint8_t slopes[kCropSide][kCropSide];
  for (int y = 0; y < kCropSide; ++y) {
    const std::uint8_t* row = crop + min(y, kCropSide - 2) * kCropSide;
    const auto step = [](std::uint8_t a, std::uint8_t b) {
      return std::uint8_t(max(a, b) - min(a, b));
    };
    for (int x = 0; x < kCropSide; ++x) {
      slopes[y][x] =
          min(max(step(row[x], row[x + 1]), step(row[x], row[x + kCropSide])), kMostSlope);
    }
    slopes[y][kCropSide - 1] = slopes[y][kCropSide - 2];
  }
  sum_cells(sums.slope, [&](int y, int x) { return slopes[y][x]; });
  sum_cells(sums.slope_squared,
            [&](int y, int x) { return std::uint16_t(slopes[y][x] * slopes[y][x]); });

  for (int y = 0; y < kCropSide / 2; ++y) {
    const std::uint8_t *top = crop + 2 * y * kCropSide, *bottom = top + kCropSide;
    for (int x = 0; x < kCropSide / 2; ++x) {
      half[y * kCropSide / 2 + x] = std::uint8_t(
          std::uint16_t(top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] + 2) >> 2);
    }
  }
}

// Combines the four values in each coarse cell. A coarse grid's one value stands for all four.
template <class Combine>
PALMCORE_INLINE void pool(const std::int32_t* values, int grid, std::int32_t* __restrict out,
                          Combine combine) {
  if (grid == kCoarseSide) {
    for (int i = 0; i < kCoarseCells; ++i) {
      const std::int32_t two = combine(values[i], values[i]);
      out[i] = combine(two, two);
    }
    return;
  }
  for (int y = 0; y < kCoarseSide; ++y, out += kCoarseSide) {
    const std::int32_t *top = values + 2 * y * kFineSide, *bottom = top + kFineSide;
    for (int x = 0; x < kCoarseSide; ++x) {
      out[x] =
          combine(combine(top[2 * x], top[2 * x + 1]), combine(bottom[2 * x], bottom[2 * x + 1]));
    }
  }
}

void signs(const BankView<std::int16_t>& bank, const std::int16_t* first, std::ptrdiff_t stride,
           int side, std::uint8_t* cells, Survey::Scale& scale) {
  using Sum = Vec<std::int32_t>;
  constexpr int kWidth = kLanes<std::int32_t>;
  Vec<std::int16_t> scratch[(kCropSide + 2 * kMostFilterRadius) * (kMostFilterRadius + 1)];
  alignas(64) std::int32_t sizes[kFineCells], bits[kFineCells], dark[kFineCells],
      bright[kFineCells];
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
        Sum cell{}, size{}, darkest{}, brightest{};
        for (int k = 0; k < kOrientations; ++k) {
          cell = responses[k] > 0 ? cell | 1 << k : cell;
          size += max(responses[k], -responses[k]) >> 14;
          darkest = max(darkest, responses[k]), brightest = min(brightest, responses[k]);
        }
        store(bits + (y + i) * grid + x,
              cell == kMasked ? splat<std::int32_t>(kInsteadOfMasked) : cell);
        // Half of the mean over directions comes off, so that a spot counts less than a line.
        const Sum all =
            (even[0][i] >> 8) + (even[1][i] >> 7) + (even[2][i] >> 7) + (even[3][i] >> 8);
        store(dark + (y + i) * grid + x, (darkest >> 5) + (darkest >> 6) - all);
        store(bright + (y + i) * grid + x, all - (brightest >> 5) - (brightest >> 6));
        store(sizes + (y + i) * grid + x, size);
      }
    }
  }
  for (int i = 0; i < grid * grid; ++i) cells[i] = std::uint8_t(bits[i]);
  pool(sizes, grid, scale.energy, [](std::int32_t a, std::int32_t b) { return a + b; });
  const auto larger = [](std::int32_t a, std::int32_t b) { return max(a, b); };
  pool(dark, grid, scale.dark, larger);
  pool(bright, grid, scale.bright, larger);
}

}  // namespace

const EncoderKernels encoder_kernels = {survey, signs};

}  // namespace palmcore::PALMCORE_ISA
