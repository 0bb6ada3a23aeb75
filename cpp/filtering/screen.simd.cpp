#include "filtering/screen.hpp"

#include "filtering/fourier.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Floats = Vec<float>;
using Indices = Vec<std::int32_t>;
constexpr int kWidth = kLanes<float>;

PALMCORE_INLINE Floats magnitude(Floats x) { return Floats(Indices(x) & 0x7fffffff); }

PALMCORE_INLINE Floats load_floats(const float* pixels) { return load(pixels); }

PALMCORE_INLINE Floats load_floats(const std::int16_t* pixels) {
#if defined(__AVX512F__)  // GCC 12 would widen them in pieces.
  const auto* from = reinterpret_cast<const __m256i*>(pixels);
  return __builtin_convertvector(
      Indices(_mm512_maskz_cvtepi16_epi32(0xffff, _mm256_loadu_si256(from))), Floats);
#elif defined(__aarch64__)
  return Floats(vcvtq_f32_s32(vmovl_s16(vld1_s16(pixels))));
#else
  Floats floats{};
  for (int lane = 0; lane < kWidth; ++lane) floats[lane] = pixels[lane];
  return floats;
#endif
}

PALMCORE_INLINE void store_bytes(std::uint8_t* to, Indices values) {
  // GCC 12 narrows lane by lane if asked to do both steps at once.
  const auto shorts = __builtin_convertvector(values, Vec<std::uint16_t, 2 * kWidth>);
  store(to, __builtin_convertvector(shorts, Vec<std::uint8_t, kWidth>));
}

class TileScreen {
 public:
  TileScreen(const ScreenView& screen, const OrientationTile& tile)
      : screen_(screen),
        tile_(tile),
        half_(tile.cols / 2),
        even_sums_(screen.angles / 2),
        odd_sums_((screen.angles - 1) / 2),
        plane_(screen.length + 1),  // The spare value keeps planes out of each other's cache sets.
        span_((half_ + 2 * screen.radius + kWidth - 1) / kWidth * kWidth),
        planes_(static_cast<Complex*>(tile.scratch)),
        spectra_(reinterpret_cast<float*>(planes_ + screen.angles * plane_)) {}

  template <class Pixel>
  bool run(const Pixel* first) const {
    return filter_and_choose(transform_columns(first) * screen_.margin);
  }

 private:
  __attribute__((noinline)) bool filter_and_choose(float margin) const {
    Indices undecided{};
    for (int col = 0; col < half_; col += kWidth) {
      filter_rows(col);
      for (int sum = 0; sum < even_sums_ + odd_sums_; ++sum) {
        fourier_transform(planes_ + sum * plane_, screen_.length);
      }
      undecided |= choose_winners(col, margin);
    }
    return reduce<std::int32_t>(undecided, [](auto a, auto b) { return a | b; }) != 0;
  }

  // Fills `spectra_` as [negated frequency][real, imaginary][column]. Returns the pixels' peak.
  template <class Pixel>
  float transform_columns(const Pixel* first) const {
    const int radius = screen_.radius, length = screen_.length;
    const Pixel* corner = first - radius * tile_.stride - radius;
    const float level = screen_.ignores_level ? first[tile_.rows / 2 * tile_.stride] : 0;
    Floats peak{};
    for (int start = 0; start < span_; start += kWidth) {
      const int col = min(start, half_ + 2 * radius - kWidth);
      for (int slot = 0; slot < length; ++slot) {
        const int row = min<int>(screen_.input_at[slot], tile_.rows + 2 * radius - 1);
        const Pixel* from = corner + row * tile_.stride + col;
        const Complex value{load_floats(from) - level, load_floats(from + half_) - level};
        peak = max(peak, max(magnitude(value.re), magnitude(value.im)));
        planes_[slot] = value;
      }
      fourier_transform(planes_, length);
      for (int slot = 0; slot < length; ++slot) {
        const int index = screen_.input_at[slot];
        const Complex value = planes_[screen_.output_slot[index ? length - index : 0]];
        store(spectra_ + 2 * slot * span_ + col, value.re);
        store(spectra_ + (2 * slot + 1) * span_ + col, value.im);
      }
    }
    return reduce<float>(peak, [](auto a, auto b) { return max(a, b); });
  }

  void filter_rows(int col) const {
    int even = 0, odd = 0;
    // Where the registers allow it, both kinds of sum share the unaligned loads.
    if constexpr (kVectorRegisters == 32) {
      take_sums<6, 5>(col, even, odd);
    } else {
      take_sums<6, 0>(col, even, odd);
      take_sums<0, 5>(col, even, odd);
    }
    take_sums<3, 2>(col, even, odd);
    take_sums<1, 1>(col, even, odd);
    take_sums<1, 0>(col, even, odd);
    take_sums<0, 1>(col, even, odd);
  }

  // Works through groups of this many even and odd sums for as long as that many are left.
  template <int Evens, int Odds>
  __attribute__((noinline)) void take_sums(int col, int& even, int& odd) const {
    const std::ptrdiff_t radius = screen_.radius, span = span_, plane = plane_;
    const std::ptrdiff_t step = even_sums_ + odd_sums_, length = screen_.length;
    for (; even + Evens <= even_sums_ && odd + Odds <= odd_sums_; even += Evens, odd += Odds) {
      const std::ptrdiff_t to_odd = even_sums_ + odd - even;
      const float *re = spectra_ + col + radius, *taps = screen_.taps + even;
      Complex* out = planes_ + even * plane;
      for (const Complex* end = out + length; out < end; ++out, re += 2 * span) {
        const float* im = re + span;
        const Complex centre{load(re), load(im)};
        Complex sums[Evens + Odds] = {};
#pragma GCC unroll 6
        for (int i = 0; i < Evens; ++i) sums[i] = centre * taps[i];
        taps += step;
#pragma GCC unroll 2
        for (std::ptrdiff_t offset = 1; offset <= radius; ++offset, taps += step) {
          const Complex right{load(re + offset), load(im + offset)};
          const Complex left{load(re - offset), load(im - offset)};
          // An odd part's spectrum is imaginary, which turns the values by a right angle.
          const Complex added = right + left, turned{left.im - right.im, right.re - left.re};
#pragma GCC unroll 11
          for (int i = 0; i < Evens + Odds; ++i) {
            sums[i] = sums[i] + (i < Evens ? added * taps[i] : turned * taps[to_odd + i - Evens]);
          }
        }
#pragma GCC unroll 11
        for (int i = 0; i < Evens + Odds; ++i) {
          out[(i < Evens ? i : to_odd + i - Evens) * plane] = sums[i];
        }
      }
    }
  }

  // The best and second best responses so far. The first filter's is zero.
  struct Ranking {
    // `winners_odd` is the winner's odd part, or infinity if it has no mirror image.
    Floats least{}, second = splat(__builtin_inff()), winners_odd = second;
    Indices winner{};

    // Stands for the better of the angle and its mirror image.
    PALMCORE_INLINE void consider(int angle, Floats response, Floats odd) {
      const Indices better = response < least;
      winner = max(winner, better & angle);
      winners_odd = better ? odd : winners_odd;
      second = min(second, max(least, response));
      least = min(least, response);
    }

    PALMCORE_INLINE Indices decide(int angles, Indices on_mirror, float margin) const {
      const Floats odd = on_mirror ? splat(-__builtin_inff()) : winners_odd;
      const Indices mirror_wins = (odd > 0) & (odd < __builtin_inff());
      const Indices angle = mirror_wins ? angles - winner : winner;
      return min(second - least, magnitude(odd)) > margin ? angle : splat<int>(kUndecided);
    }
  };

  Indices choose_winners(int col, float margin) const {
    Indices lanes{}, undecided{};
    for (int lane = 0; lane < kWidth; ++lane) lanes[lane] = lane;
    const auto is_side = [&](int at) {
      return (lanes + at == tile_.left) | (lanes + at == tile_.right);
    };
    const Indices on_side[2] = {is_side(col), is_side(col + half_)};
    const std::ptrdiff_t plane = plane_, to_odd = even_sums_ * plane;
    const int angles = screen_.angles, paired = odd_sums_;
    for (int row = 0; row < tile_.rows; ++row) {
      const Complex* even = planes_ + screen_.output_slot[row + screen_.radius];
      Ranking left, right;
      for (int angle = 1; angle <= paired; ++angle, even += plane) {
        const Complex odd = even[to_odd];
        left.consider(angle, even->re - magnitude(odd.re), odd.re);
        right.consider(angle, even->im - magnitude(odd.im), odd.im);
      }
      if (angles % 2 == 0) {
        left.consider(angles / 2, even->re, splat(__builtin_inff()));
        right.consider(angles / 2, even->im, splat(__builtin_inff()));
      }
      const int on_end = -(row == tile_.top || row == tile_.bottom);
      const auto write = [&](int at, Indices winners) {
        undecided |= winners == kUndecided;
        store_bytes(tile_.indices + row * tile_.cols + at, winners);
      };
      write(col, left.decide(angles, on_side[0] | on_end, margin));
      write(col + half_, right.decide(angles, on_side[1] | on_end, margin));
    }
    return undecided;
  }

  const ScreenView screen_;
  const OrientationTile tile_;
  const int half_, even_sums_, odd_sums_, plane_, span_;
  Complex* const planes_;  // Each sum down one strip of each half.
  float* const spectra_;
};

template <class Pixel>
bool screen_tile(const ScreenView& screen, const Pixel* first, const OrientationTile& tile) {
  return TileScreen(screen, tile).run(first);
}

}  // namespace

const ScreenKernels screen_kernels = {screen_tile<std::int16_t>, screen_tile<float>};

}  // namespace palmcore::PALMCORE_ISA
