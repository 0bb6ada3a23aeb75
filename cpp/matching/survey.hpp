// The encoder's passes over pixels. They are integer arithmetic, alike on every instruction set.
#pragma once

#include <cstdint>

#include "base/isa.hpp"
#include "filtering/bank.hpp"
#include "matching/code.hpp"

namespace palmcore {

inline constexpr int kMostFilterRadius = 9;

// Sums over the 4 x 4 pixels of each coarse cell.
struct alignas(64) Survey {
  using Sums = std::int32_t[kCoarseCells];
  Sums brightness;
  Sums off_palm;  // Pixels outside the caller's mask.
  Sums grain;     // The size of the finest detail, which is mostly sensor noise.
  Sums slope;     // The size of the steps between neighbouring pixels.
  Sums slope_squared;

  struct Scale {
    Sums energy;  // The size of the filters' responses.
    // Not sums: the most that one direction stands out as a dark stroke, and as a bright one.
    Sums dark, bright;
  } fine, coarse;
};

struct EncoderKernels {
  // Fills the sums of pixels, and halves the crop.
  void (*survey)(const std::uint8_t* crop, const std::uint8_t* mask, Survey&, std::uint8_t* half);
  // Filters a square image with a border at every second pixel. `cells` gets their signs.
  void (*signs)(const BankView<std::int16_t>&, const std::int16_t* first, std::ptrdiff_t stride,
                int side, std::uint8_t* cells, Survey::Scale&);
};

PALMCORE_KERNEL_TABLE(EncoderKernels, encoder_kernels)

}  // namespace palmcore
