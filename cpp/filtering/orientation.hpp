// The index of the winning filter at each pixel.
#pragma once

#include <cstdint>

#include "base/isa.hpp"
#include "base/view.hpp"
#include "filtering/bank.hpp"

namespace palmcore {

inline constexpr int kMaxAngles = 256;
inline constexpr int kMaxFilterRadius = 127;

class OrientationBank {
 public:
  // The least response wins, or the largest with `dark_lines`.
  OrientationBank(const FilterShape& shape, bool dark_lines);

  // `indices` is contiguous and shaped like `images`. Pixel is uint8, float or double.
  template <class Pixel>
  void map(StackView<const Pixel> images, std::uint8_t* indices) const;

 private:
  OrientationBank(const FilterShape& shape, const Quadrants& differences);

  FilterShape shape_;
  Bank<std::int16_t> whole_;
  Bank<float> real_;
};

// A part of an image with its border. Rows are a multiple of 4 and columns of 32.
template <class Pixel>
struct OrientationTile {
  const Pixel* first;
  std::ptrdiff_t stride;
  int rows, cols;
  void* scratch;
  std::uint8_t* indices;  // rows x cols
};

// The banks hold each filter minus the first, which has no sums of its own.
struct OrientationKernels {
  void (*whole)(const BankView<std::int16_t>&, int angles, const OrientationTile<std::int16_t>&);
  void (*real)(const BankView<float>&, int angles, const OrientationTile<float>&);
};

PALMCORE_KERNEL_TABLE(OrientationKernels, orientation_kernels)

}  // namespace palmcore
