// A layer of the proof's network. It is integer arithmetic, alike on every instruction set.
#pragma once

#include <cstdint>

#include "base/isa.hpp"

namespace palmcore {

inline constexpr int kLayerChannels = 32, kMostActivation = 2047;

// Planes hold kLayerChannels numbers for each cell, row by row.
struct Convolution {
  int window, step;  // In cells, along either axis.
  int shift;         // Sums lose this many bits, and are then held to 0..kMostActivation.
  // For each pair of the window's inputs: the two weights of each output.
  const std::int16_t (*weights)[2 * kLayerChannels];
  const std::int32_t* biases;
};

struct ConvolutionKernels {
  // `out_side` is a multiple of 8, and `in_side` holds that many steps of the window.
  void (*convolve)(const Convolution&, const std::int16_t* in, int in_side, std::int16_t* out,
                   int out_side);
};

PALMCORE_KERNEL_TABLE(ConvolutionKernels, convolution_kernels)

}  // namespace palmcore
