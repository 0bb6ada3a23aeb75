// Finds nearly all winners of an orientation map with a quarter of the direct sums' arithmetic.
//
// The columns are Fourier transformed, which leaves one short filter along the row for each
// frequency. The bank's symmetry makes that filter's taps real. Two halves of a tile go through as
// the real and imaginary parts. Where rounding could have chosen the winner, the direct sums
// decide.
#pragma once

#include <cstdint>
#include <vector>

#include "base/isa.hpp"
#include "filtering/bank.hpp"
#include "filtering/fourier.hpp"
#include "filtering/tile.hpp"

namespace palmcore {

struct ScreenView {
  int length, radius, angles;
  bool ignores_level;  // Whether adding a constant to the pixels changes no response.
  float margin;        // The lead that is beyond doubt, for pixels of magnitude 1.
  const float* taps;   // [input slot][offset][even sums, then odd sums]
  const std::uint8_t *input_at, *output_slot;  // The orders of fourier.hpp.
};

class Screen {
 public:
  template <class Tap>
  Screen(const BankView<Tap>& bank, bool zero_sum, int length);

  ScreenView view() const;
  // The most rows that a tile may have.
  int rows() const { return length_ - 2 * radius_; }
  // In floats, for a tile of `cols` columns.
  std::size_t scratch_size(int cols) const;

 private:
  int length_, radius_, angles_;
  bool ignores_level_;
  float margin_;
  std::vector<float> taps_;
  std::vector<std::uint8_t> input_at_, output_slot_;
};

// Each writes the tile's winners or kUndecided, and returns whether any pixel is undecided.
struct ScreenKernels {
  bool (*whole)(const ScreenView&, const std::int16_t* first, const OrientationTile&);
  bool (*real)(const ScreenView&, const float* first, const OrientationTile&);
};

PALMCORE_KERNEL_TABLE(ScreenKernels, screen_kernels)

}  // namespace palmcore
