// The index of the winning filter at each pixel.
#pragma once

#include <cstdint>
#include <vector>

#include "base/isa.hpp"
#include "base/view.hpp"
#include "filtering/bank.hpp"
#include "filtering/screen.hpp"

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

  // The filters for one type of pixel.
  template <class Pixel>
  struct Filters {
    Filters(const FilterShape& shape, const Quadrants& differences);
    void map(int angles, const Pixel* first, OrientationTile tile) const;

    Bank<Pixel> bank;
    std::vector<Screen> screens;  // Shortest first. A huge bank has none.
  };

  FilterShape shape_;
  Filters<std::int16_t> whole_;
  Filters<float> real_;
};

// Each sums directly for the pixels whose index is kUndecided, and perhaps for their neighbours.
// The banks hold each filter minus the first, which has no sums of its own.
struct OrientationKernels {
  void (*whole)(const BankView<std::int16_t>&, int angles, const std::int16_t* first,
                const OrientationTile&);
  void (*real)(const BankView<float>&, int angles, const float* first, const OrientationTile&);
};

PALMCORE_KERNEL_TABLE(OrientationKernels, orientation_kernels)

}  // namespace palmcore
