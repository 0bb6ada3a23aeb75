// Applies a folded bank down one strip of an image, a vector wide. The orientation map and the
// encoder differ only in what they keep of the sums.
//
// Lanes are four bytes apart: one column for float pixels, two for int16 pixels, where each lane
// multiplies two neighbouring taps at once.
#pragma once

#include "base/simd.hpp"
#include "filtering/bank.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

constexpr int kRowsAtOnce = kVectorRegisters / 8;
constexpr int kSumsAtOnce = 6;

template <class Pixel>
struct Arithmetic;

template <>
struct Arithmetic<float> {
  using Sum = Vec<float>;
  static PALMCORE_INLINE Vec<float> load_leftward(const float* pixel) { return load(pixel); }
  static PALMCORE_INLINE Sum multiply_add(Sum sum, Vec<float> pixels, const float* tap) {
    return sum + pixels * *tap;
  }
};

template <>
struct Arithmetic<std::int16_t> {
  using Sum = Vec<std::int32_t>;
  using Pixels = Vec<std::int16_t>;

  static PALMCORE_INLINE Pixels load_leftward(const std::int16_t* pixel) {
    const auto pairs = Vec<std::uint32_t>(load(pixel - 1));
    return Pixels(pairs << 16 | pairs >> 16);
  }

  static PALMCORE_INLINE Sum multiply_add(Sum sum, Pixels pixels, const std::int16_t* tap) {
    std::int32_t word;
    __builtin_memcpy(&word, tap, sizeof word);
    return multiply_add_pairs(Sum(pixels), splat(word), sum);
  }
};

template <class Pixel>
class Strip {
 public:
  using Sum = typename Arithmetic<Pixel>::Sum;
  static constexpr int kStep = 4 / sizeof(Pixel);

  // Folds left onto right for `rows` rows from `first` on, and the bank's radius above and below.
  // Doing so once leaves only aligned loads to the sums. `scratch` holds a vector for each of those
  // rows and each word of the bank.
  Strip(const BankView<Pixel>& bank, const Pixel* first, std::ptrdiff_t stride, int rows,
        void* scratch)
      : bank_(bank), words_(bank.even.words + bank.odd.words) {
    auto* folded = static_cast<Vec<Pixel>*>(scratch);
    folded_ = folded + bank.radius * words_;
    for (int row = -bank.radius; row < rows + bank.radius; ++row) {
      const Pixel* centre = first + row * stride;
      for (int offset = 0; offset <= bank.radius; offset += kStep) {
        *folded++ = load(centre + offset) + Arithmetic<Pixel>::load_leftward(centre - offset);
      }
      for (int offset = 1; offset <= bank.radius; offset += kStep) {
        *folded++ = load(centre + offset) - Arithmetic<Pixel>::load_leftward(centre - offset);
      }
    }
  }

  // Fills even[sum][i] and odd[sum][i] for the rows `row + i * row_step`.
  void sums(int row, int row_step, Sum (*even)[kRowsAtOnce], Sum (*odd)[kRowsAtOnce]) const {
    const Vec<Pixel>* centre = folded_ + row * words_;
    all_sums<false>(bank_.even, centre, row_step * words_, even);
    all_sums<true>(bank_.odd, centre + bank_.even.words, row_step * words_, odd);
  }

 private:
  template <bool Odd, int Count = kSumsAtOnce>
  void all_sums(const PartsView<Pixel>& parts, const Vec<Pixel>* centre, std::ptrdiff_t row_step,
                Sum (*out)[kRowsAtOnce], int first = 0) const {
    for (; first + Count <= parts.sums; first += Count) {
      some_sums<Odd, Count>(parts, parts.taps + first * kStep, centre, row_step, out + first);
    }
    if constexpr (Count > 1) all_sums<Odd, Count - 1>(parts, centre, row_step, out, first);
  }

  template <bool Odd, int Count>
  __attribute__((noinline)) void some_sums(const PartsView<Pixel>& parts, const Pixel* taps,
                                           const Vec<Pixel>* centre, std::ptrdiff_t row_step,
                                           Sum (*out)[kRowsAtOnce]) const {
    Sum sums[Count][kRowsAtOnce] = {};
    for (int offset = Odd; offset <= bank_.radius; ++offset) {
      const Vec<Pixel>* below = centre + offset * words_;
      const Vec<Pixel>* above = centre - offset * words_;
      const Vec<Pixel>* const end = below + parts.words;
      do {
        Vec<Pixel> pixels[kRowsAtOnce];
#pragma GCC unroll 4
        for (int i = 0; i < kRowsAtOnce; ++i) {
          pixels[i] = Odd ? below[i * row_step] - above[i * row_step]
                          : below[i * row_step] + above[i * row_step];
        }
#pragma GCC unroll 6
        for (int sum = 0; sum < Count; ++sum) {
#pragma GCC unroll 4
          for (int i = 0; i < kRowsAtOnce; ++i) {
            sums[sum][i] =
                Arithmetic<Pixel>::multiply_add(sums[sum][i], pixels[i], taps + sum * kStep);
          }
        }
        taps += parts.sums * kStep;
        ++above;
      } while (++below != end);
    }
#pragma GCC unroll 6
    for (int sum = 0; sum < Count; ++sum) {
#pragma GCC unroll 4
      for (int i = 0; i < kRowsAtOnce; ++i) out[sum][i] = sums[sum][i];
    }
  }

  const BankView<Pixel> bank_;
  const std::ptrdiff_t words_;
  const Vec<Pixel>* folded_;
};

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
