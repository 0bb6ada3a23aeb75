#include "matching/convolution.hpp"

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Sums = Vec<std::int32_t>;
constexpr int kWidth = kLanes<std::int32_t>, kVectors = kLayerChannels / kWidth;
constexpr int kCellsAtOnce = kVectorRegisters / 2 / kVectors;

PALMCORE_INLINE void convolve_cells(const Convolution& layer, const std::int16_t* in, int in_side,
                                    std::int16_t* out) {
  Sums sums[kCellsAtOnce][kVectors];
  for (auto& cell : sums) {
    for (int v = 0; v < kVectors; ++v) cell[v] = load(layer.biases + v * kWidth);
  }
  const auto* weights = layer.weights;
  for (int row = 0; row < layer.window; ++row, in += in_side * kLayerChannels) {
    for (int i = 0; i < layer.window * kLayerChannels; i += 2, ++weights) {
#pragma GCC unroll 8
      for (int cell = 0; cell < kCellsAtOnce; ++cell) {
        std::int32_t pair;
        __builtin_memcpy(&pair, in + cell * layer.step * kLayerChannels + i, sizeof pair);
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) {
          sums[cell][v] =
              multiply_add_pairs(splat(pair), Sums(load(*weights + 2 * v * kWidth)), sums[cell][v]);
        }
      }
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kCellsAtOnce * kVectors; ++i) {
    const Sums sum = sums[i / kVectors][i % kVectors] >> layer.shift;
    store(out + i * kWidth, __builtin_convertvector(min(max(sum, Sums{}), splat(kMostActivation)),
                                                    Vec<std::int16_t, kVectorBytes / 2>));
  }
}

void convolve(const Convolution& layer, const std::int16_t* in, int in_side, std::int16_t* out,
              int out_side) {
  for (int y = 0; y < out_side; ++y) {
    for (int x = 0; x < out_side; x += kCellsAtOnce) {
      convolve_cells(layer, in + (y * in_side + x) * layer.step * kLayerChannels, in_side,
                     out + (y * out_side + x) * kLayerChannels);
    }
  }
}

}  // namespace

const ConvolutionKernels convolution_kernels{convolve};

}  // namespace palmcore::PALMCORE_ISA
