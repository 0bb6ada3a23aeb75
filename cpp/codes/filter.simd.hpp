// The filtering kernel of the classic codes. Lanes are four columns apart, so it computes only the
// responses that a code keeps, and every pixel's in four passes.
#pragma once

#include "codes/bits.simd.hpp"
#include "codes/coder.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using namespace codes;
using Sums = Vec<std::int32_t>;
using Pixels = Vec<std::int16_t>;

constexpr int kRowsAtOnce = 4;
constexpr int kPartsAtOnce = kVectorRegisters == 32 ? 6 : 4;

// One filter's or part's responses in consecutive rows of cells.
using Responses = Sums[kRowsAtOnce];

// Widens two bytes of each lane to 16 bits.
template <int First, int Second>
PALMCORE_INLINE Pixels pixel_pair(Bytes lanes) {
  static constexpr std::uint8_t kOrder[16] = {
      First,     kNoByte, Second,     kNoByte, First + 4,  kNoByte, Second + 4,  kNoByte,
      First + 8, kNoByte, Second + 8, kNoByte, First + 12, kNoByte, Second + 12, kNoByte};
  return Pixels(look_up(lanes, repeated(kOrder)));
}

// Folds left onto right, which leaves only aligned loads to the sums.
template <bool Odd>
void fold_rows(const std::uint8_t* centre, std::ptrdiff_t stride, int rows, int gap, int words,
               Pixels* folded) {
  const auto fold = [](Pixels right, Pixels left) { return Odd ? right - left : right + left; };
  for (int word = 0; word < words; word += 2, folded += 2 * kFoldedRows) {
    const int offset = 2 * word + (Odd ? 1 - gap : 0);
    const bool both = word + 1 < words;
    for (int row = 0; row < rows; ++row) {
      const Bytes right = load(centre + row * stride + offset);
      const Bytes left = load(centre + row * stride - offset - gap - 3);
      folded[row] = fold(pixel_pair<0, 1>(right), pixel_pair<3, 2>(left));
      if (both) folded[kFoldedRows + row] = fold(pixel_pair<2, 3>(right), pixel_pair<1, 0>(left));
    }
  }
}

template <int Pitch, bool OddDown, int Parts>
__attribute__((noinline)) void sum_parts(const PartGroup& group, int first, const Pixels* centre,
                                         Responses* out) {
  constexpr int kRows = Parts * kRowsAtOnce <= kVectorRegisters / 4 * 3 - 4 ? kRowsAtOnce : 2;
  // Loads would take longer than the products. So where the registers allow it, each output row
  // takes over its neighbour's pixels from one pair of a run to the next.
  constexpr bool kSlides = (Parts + 2) * kRowsAtOnce < kVectorRegisters;
  for (int row = 0; row < kRowsAtOnce; row += kRows, centre += kRows * Pitch) {
    Sums sums[Parts][kRows] = {};
    const std::int32_t* taps = group.taps + first;
    for (const Run* run = group.runs; run != group.runs + group.run_count; ++run) {
      const Pixels *lower = centre + run->below, *upper = centre + run->above;
      Pixels below[kRows], above[kRows];
#pragma GCC unroll 4
      for (int i = 1; i < kRows; ++i) {
        below[i] = lower[(i - 1) * Pitch], above[i - 1] = upper[i * Pitch];
      }
      int left = run->length;
      do {
        Pixels pixels[kRows];
#pragma GCC unroll 4
        for (int i = 0, j = kRows - 1; i < kRows; ++i, --j) {
          below[i] = kSlides && j ? below[i + 1] : lower[i * Pitch];
          above[j] = kSlides && j ? above[j - 1] : upper[j * Pitch];
        }
#pragma GCC unroll 4
        for (int i = 0; i < kRows; ++i) {
          pixels[i] = OddDown ? below[i] - above[i] : below[i] + above[i];
        }
#pragma GCC unroll 6
        for (int part = 0; part < Parts; ++part) {
#pragma GCC unroll 4
          for (int i = 0; i < kRows; ++i) {
            sums[part][i] = multiply_add_pairs(Sums(pixels[i]), splat(taps[part]), sums[part][i]);
          }
        }
        lower += Pitch, upper -= Pitch, taps += group.parts;
      } while (--left);
    }
#pragma GCC unroll 6
    for (int part = 0; part < Parts; ++part) {
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i) out[first + part][row + i] = sums[part][i];
    }
  }
}

template <int Pitch, int Parts = kPartsAtOnce>
PALMCORE_INLINE void sum_group(const PartGroup& group, const Pixels* centre, Responses* out,
                               int first = 0) {
  for (; first + Parts <= group.parts; first += Parts) {
    if (group.odd_down) sum_parts<Pitch, true, Parts>(group, first, centre, out);
    if (!group.odd_down) sum_parts<Pitch, false, Parts>(group, first, centre, out);
  }
  if constexpr (Parts > 1) {
    if (first < group.parts) sum_group<Pitch, Parts - 1>(group, centre, out, first);
  }
}

// Filters the columns `column + 4 j`, at every `Pitch`-th row from `Pitch / 2`. Each call of
// use(row, j, responses) gets every filter's responses in four such rows and a vector of j.
template <int Pitch, class Use>
PALMCORE_INLINE void filter_crop(const BankView bank, const CropJob& job, int column, Use use) {
  const int above = bank.reach - 1 + bank.gap, rows = above + kCropSide - Pitch + bank.reach;
  auto* folded = reinterpret_cast<Pixels*>(job.folded);
  for (int lane = 0; lane < kWordBits; lane += kWordLanes) {
    const std::uint8_t* top =
        job.pixels + (Pitch / 2 - above) * job.stride + column + kPitch * lane;
    fold_rows<false>(top, job.stride, rows, bank.gap, bank.even_words, folded);
    fold_rows<true>(top, job.stride, rows, bank.gap, bank.odd_words,
                    folded + bank.even_words * kFoldedRows);
    for (int row = 0; row < kCropSide / Pitch; row += kRowsAtOnce) {
      Responses parts[4 * kMaxFilters], responses[kMaxFilters];
      for (int group = 0, part = 0; group < bank.group_count; part += bank.groups[group++].parts) {
        sum_group<Pitch>(bank.groups[group], folded + above + row * Pitch, parts + part);
      }
      for (int filter = 0; filter < bank.filter_count; ++filter) {
        Responses sum = {};
        for (int index = 0; index < bank.filters[filter].count; ++index) {
          const Term term = bank.filters[filter].terms[index];
          if (term.negated) {
            for (int i = 0; i < kRowsAtOnce; ++i) sum[i] -= parts[term.part][i];
          } else {
            for (int i = 0; i < kRowsAtOnce; ++i) sum[i] += parts[term.part][i];
          }
        }
        for (int i = 0; i < kRowsAtOnce; ++i) responses[filter][i] = sum[i];
      }
      use(row, lane, responses);
    }
  }
}

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
