#include "base/simd.hpp"
#include "roi/resample_kernels.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Quad = Vec<float, 16>;

PALMCORE_INLINE Quad load_quad(const float* from) {
  Quad quad;
  __builtin_memcpy(&quad, from, sizeof quad);
  return quad;
}

void blend_rows(const std::uint8_t* rows, std::size_t stride, const float* weights, int taps,
                std::size_t count, float* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = 0;
  int tap = 0;
  for (; tap + 1 < taps; tap += 2) {
    const std::uint8_t *upper = rows + tap * stride, *lower = upper + stride;
    const float a = weights[tap], b = weights[tap + 1];
    for (std::size_t i = 0; i < count; ++i) out[i] += a * upper[i] + b * lower[i];
  }
  if (tap < taps) {
    const std::uint8_t* last = rows + tap * stride;
    for (std::size_t i = 0; i < count; ++i) out[i] += weights[tap] * last[i];
  }
}

// Lane i is (q[0] + q[2]) + (q[1] + q[3]) of quad i. Stored crops depend on that order.
PALMCORE_INLINE Quad totals(const Quad (&quads)[4]) {
  const auto halve = [](Quad a, Quad b) {
    return __builtin_shufflevector(a, b, 0, 1, 4, 5) + __builtin_shufflevector(a, b, 2, 3, 6, 7);
  };
  const Quad first = halve(quads[0], quads[1]), second = halve(quads[2], quads[3]);
  return __builtin_shufflevector(first, second, 0, 2, 4, 6) +
         __builtin_shufflevector(first, second, 1, 3, 5, 7);
}

// Blends grey pixels four at a time, and returns how many it has done.
PALMCORE_INLINE int blend_grey_fours(const float* row, const int* starts, const float* weights,
                                     int taps, int count, std::uint8_t* out) {
  int i = 0;
  for (; i + 4 <= count; i += 4, weights += 4 * taps) {
    Quad sums[4] = {};
    int tap = 0;
    do {
      for (int k = 0; k < 4; ++k) {
        sums[k] += load_quad(row + starts[i + k] + tap) * load_quad(weights + k * taps + tap);
      }
    } while ((tap += 4) < taps);
    const auto bytes =
        Vec<std::uint8_t, 16>(__builtin_convertvector(totals(sums) + 0.5f, Vec<int, 16>));
    const auto low =
        __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12);
    __builtin_memcpy(out + i, &low, 4);
  }
  return i;
}

void blend_columns(const float* row, int channels, const int* starts, const float* weights,
                   int taps, int count, std::uint8_t* __restrict out) {
  int i = channels == 1 ? blend_grey_fours(row, starts, weights, taps, count, out) : 0;
  for (weights += std::ptrdiff_t(i) * taps; i < count; ++i, weights += taps) {
    const float* from = row + std::ptrdiff_t(starts[i]) * channels;
    Quad sum{};
    if (channels == 1) {
      for (int tap = 0; tap < taps; tap += 4) {
        sum += load_quad(from + tap) * load_quad(weights + tap);
      }
      out[i] = std::uint8_t(int((sum[0] + sum[2]) + (sum[1] + sum[3]) + 0.5f));
      continue;
    }
    for (int tap = 0; tap < taps; tap += 2, from += 6) {
      sum += load_quad(from) * weights[tap] + load_quad(from + 3) * weights[tap + 1];
    }
    const auto colour = __builtin_convertvector(sum + 0.5f, Vec<int, 16>);
    for (int channel = 0; channel < 3; ++channel) out[3 * i + channel] = colour[channel];
  }
}

constexpr std::size_t kBlock = 128;
using Corners = std::uint32_t[4][kBlock];

template <class T>
PALMCORE_INLINE std::uint32_t load_word(const std::uint8_t* from) {
  T word;
  __builtin_memcpy(&word, from, sizeof word);
  return word;
}

// Each corner gets a pixel's channels in its low bytes. No load reads outside the four pixels.
PALMCORE_INLINE void fetch(const std::uint8_t* image, int channels, const int* offsets,
                           std::size_t size, int right, int below, Corners& __restrict corners) {
  for (int row = 0; row < 2; ++row, image += below) {
    std::uint32_t* __restrict first = corners[2 * row], * __restrict second = corners[2 * row + 1];
    if (right == 3) {
      for (std::size_t i = 0; i < size; ++i) {
        const std::uint8_t* at = image + offsets[i];
        first[i] = load_word<std::uint32_t>(at);
        second[i] = load_word<std::uint32_t>(at + 2);
        __asm__("");  // The compiler's own gathers are slower than these loads.
      }
      for (std::size_t i = 0; i < size; ++i) second[i] >>= 8;
    } else if (right == 1) {
      for (std::size_t i = 0; i < size; ++i) {
        first[i] = load_word<std::uint16_t>(image + offsets[i]);
        __asm__("");
      }
      for (std::size_t i = 0; i < size; ++i) second[i] = first[i] >> 8;
    } else {
      for (std::size_t i = 0; i < size; ++i) {
        first[i] = 0;
        __builtin_memcpy(first + i, image + offsets[i], channels);
        second[i] = first[i];
      }
    }
  }
}

// Addresses and weights are worked out for a block at a time, so that only the loads are scalar.
void sample(const std::uint8_t* image, int width, int height, int channels, const float* x,
            const float* y, std::size_t count, float scale, float shift_x, float shift_y,
            float* planes) {
  const int right = width > 1 ? channels : 0, below = height > 1 ? width * channels : 0;
  const int last_column = max(width - 2, 0), last_row = max(height - 2, 0);
  for (std::size_t begin = 0; begin < count; begin += kBlock) {
    const std::size_t size = min(kBlock, count - begin);
    int offsets[kBlock];
    float across[kBlock], down[kBlock];
    for (std::size_t i = 0; i < size; ++i) {
      const float u = min(max(x[begin + i] * scale + shift_x, 0.f), float(width - 1));
      const float v = min(max(y[begin + i] * scale + shift_y, 0.f), float(height - 1));
      const int column = min(int(u), last_column), row = min(int(v), last_row);
      offsets[i] = (row * width + column) * channels;
      across[i] = u - float(column);
      down[i] = v - float(row);
    }
    Corners corners;
    fetch(image, channels, offsets, size, right, below, corners);
    for (int channel = 0; channel < channels; ++channel) {
      float* out = planes + channel * count + begin;
      for (std::size_t i = 0; i < size; ++i) {
        const auto at = [&](int corner) {
          return float(int(corners[corner][i] >> 8 * channel & 255));
        };
        const float upper = at(0) + across[i] * (at(1) - at(0));
        const float lower = at(2) + across[i] * (at(3) - at(2));
        out[i] = upper + down[i] * (lower - upper);
      }
    }
  }
}

void to_warm(const float* first, const float* green, const float* last, std::size_t count,
             float* __restrict out) {
  constexpr float kGain = 1.f / 255;
  for (std::size_t i = 0; i < count; ++i) {
    out[3 * i] = kGain * max(first[i], last[i]);
    out[3 * i + 1] = kGain * green[i];
    out[3 * i + 2] = kGain * min(first[i], last[i]);
  }
}

}  // namespace

const ResampleKernels resample_kernels = {blend_rows, blend_columns, sample, to_warm};

}  // namespace palmcore::PALMCORE_ISA
