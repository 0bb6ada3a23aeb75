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
PALMCORE_INLINE Pixels pixel_pair(const std::uint8_t* lanes) {
  static constexpr std::uint8_t kOrder[16] = {
      First,     kNoByte, Second,     kNoByte, First + 4,  kNoByte, Second + 4,  kNoByte,
      First + 8, kNoByte, Second + 8, kNoByte, First + 12, kNoByte, Second + 12, kNoByte};
  return Pixels(look_up(load(lanes), repeated(kOrder)));
}

// Folds left onto right, which leaves only aligned loads to the sums.
void fold_rows(const BankView bank, const std::uint8_t* centre, std::ptrdiff_t stride, int rows,
               Pixels* folded) {
  for (int row = 0; row < rows; ++row, centre += stride) {
    const auto right = [&](int offset) { return pixel_pair<0, 1>(centre + offset); };
    const auto left = [&](int offset) { return pixel_pair<1, 0>(centre - offset - bank.gap - 1); };
    for (int word = 0; word < bank.even_words; ++word) *folded++ = right(2 * word) + left(2 * word);
    for (int word = 0, offset = 1 - bank.gap; word < bank.odd_words; ++word, offset += 2) {
      *folded++ = right(offset) - left(offset);
    }
  }
}

template <bool OddDown, int Parts>
__attribute__((noinline)) void sum_parts(const PartGroup& group, int first, const Pixels* centre,
                                         std::ptrdiff_t row_step, Responses* out) {
  constexpr int kRows = Parts * kRowsAtOnce <= kVectorRegisters / 4 * 3 - 4 ? kRowsAtOnce : 2;
  for (int row = 0; row < kRowsAtOnce; row += kRows, centre += kRows * row_step) {
    Sums sums[Parts][kRows] = {};
    const std::int32_t* taps = group.taps + first;
    const TapPair* pair = group.pairs;
    do {
      const Pixels *below = centre + pair->below, *above = centre + pair->above;
      Pixels pixels[kRows];
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i) {
        pixels[i] = OddDown ? below[i * row_step] - above[i * row_step]
                            : below[i * row_step] + above[i * row_step];
      }
#pragma GCC unroll 6
      for (int part = 0; part < Parts; ++part) {
#pragma GCC unroll 4
        for (int i = 0; i < kRows; ++i) {
          sums[part][i] = multiply_add_pairs(Sums(pixels[i]), splat(taps[part]), sums[part][i]);
        }
      }
      taps += group.parts;
    } while (++pair != group.pairs + group.pair_count);
#pragma GCC unroll 6
    for (int part = 0; part < Parts; ++part) {
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i) out[first + part][row + i] = sums[part][i];
    }
  }
}

template <int Parts = kPartsAtOnce>
PALMCORE_INLINE void sum_group(const PartGroup& group, const Pixels* centre,
                               std::ptrdiff_t row_step, Responses* out, int first = 0) {
  const auto sum = group.odd_down ? sum_parts<true, Parts> : sum_parts<false, Parts>;
  for (; first + Parts <= group.parts; first += Parts) sum(group, first, centre, row_step, out);
  if constexpr (Parts > 1) sum_group<Parts - 1>(group, centre, row_step, out, first);
}

// Filters the columns `column + 4 j`, at every `pitch`-th row from `pitch / 2`. Each call of
// use(row, j, responses) gets every filter's responses in four such rows and a vector of j.
template <class Use>
PALMCORE_INLINE void filter_crop(const BankView& bank, const CropJob& job, int column, int pitch,
                                 Use use) {
  const int words = bank.even_words + bank.odd_words, above = bank.reach - 1 + bank.gap;
  auto* folded = reinterpret_cast<Pixels*>(job.folded);
  for (int lane = 0; lane < kWordBits; lane += kWordLanes) {
    const std::uint8_t* top =
        job.pixels + (pitch / 2 - above) * job.stride + column + kPitch * lane;
    for (int row = 0, ready = 0; row < kCropSide / pitch; row += kRowsAtOnce) {
      const int needed = above + (row + kRowsAtOnce - 1) * pitch + bank.reach;
      fold_rows(bank, top + ready * job.stride, job.stride, needed - ready, folded + ready * words);
      ready = needed;

      Responses parts[4 * kMaxFilters], responses[kMaxFilters];
      for (int group = 0, part = 0; group < bank.group_count; part += bank.groups[group++].parts) {
        const Pixels* centre = folded + (above + row * pitch) * words;
        sum_group(bank.groups[group], centre, pitch * words, parts + part);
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
