// The inner loops of resampling.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/isa.hpp"

namespace palmcore {

struct ResampleKernels {
  // out[i] is the sum over k of weights[k] * rows[k * stride + i].
  void (*blend_rows)(const std::uint8_t* rows, std::size_t stride, const float* weights, int taps,
                     std::size_t count, float* out);
  // Pixel i blends the `taps` pixels from starts[i] on, by weights[i * taps...]. `taps` is a
  // multiple of 4, and `row` is readable for one float past the last pixel that any of them touch.
  void (*blend_columns)(const float* row, int channels, const int* starts, const float* weights,
                        int taps, int count, std::uint8_t* out);
  // Bilinear, repeating the edge, at the pixels (x * scale + shift_x, y * scale + shift_y).
  void (*sample)(const std::uint8_t* image, int width, int height, int channels, const float* x,
                 const float* y, std::size_t count, float scale, float shift_x, float shift_y,
                 float* planes);
  // Interleaves three planes from 0 to 255 as colours from 0 to 1, the larger outer one first.
  void (*to_warm)(const float* first, const float* green, const float* last, std::size_t count,
                  float* out);
};

PALMCORE_KERNEL_TABLE(ResampleKernels, resample_kernels)

}  // namespace palmcore
