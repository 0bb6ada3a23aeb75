// How much detail a palm crop holds, by size and direction. Blur removes it, and motion does so in
// one direction only.
#pragma once

#include <array>
#include <cstdint>

#include "base/isa.hpp"

namespace palmcore {

inline constexpr int kDetailCrop = 128, kDetailSizes = 3, kDetailDirections = 4;

// Sums over the palm, on the crop halved.
struct DetailSums {
  std::int32_t cells, brightness, grain;
  // The size of second differences over 2, 4 and 6 pixels: across, down and on both diagonals.
  std::int32_t bends[kDetailSizes][kDetailDirections];
};

struct DetailKernels {
  void (*sum_detail)(const std::uint8_t* crop, const std::uint8_t* mask, DetailSums&);
};

PALMCORE_KERNEL_TABLE(DetailKernels, detail_kernels)

namespace roi {

// The log of the brightness and of the grain's share of it. Then a mean, a least, a greatest and an
// imbalance over the directions: for the log of each size's share, and of its ratio to the last.
using Detail = std::array<float, 2 + 4 * (2 * kDetailSizes - 1)>;

// `crop` and `mask` are 128 x 128 and contiguous.
Detail measure_detail(const std::uint8_t* crop, const std::uint8_t* mask);

}  // namespace roi
}  // namespace palmcore
