#include "filtering/orientation.hpp"

#include <type_traits>

#include "filtering/folded.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Indices = Vec<std::int32_t>;

template <class Sum>
PALMCORE_INLINE Indices least_response(const Sum (*even)[kRowsAtOnce],
                                       const Sum (*odd)[kRowsAtOnce], int row, int angles) {
  Sum least{};
  Indices winner{};
  const auto consider = [&](int angle, Sum response) {
    winner = response < least ? splat(angle) : winner;
    least = min(response, least);
  };
  const int paired = (angles - 1) / 2;
  for (int i = 0; i < paired; ++i) consider(i + 1, even[i][row] + odd[i][row]);
  if (angles % 2 == 0) consider(angles / 2, even[paired][row]);
  for (int i = paired - 1; i >= 0; --i) consider(angles - 1 - i, even[i][row] - odd[i][row]);
  return winner;
}

// The indices under one strip. With int16 pixels a lane holds two, and `phase` picks one of them.
template <class Pixel>
struct StripIndices {
  using Lane = std::conditional_t<sizeof(Pixel) == 4, std::uint8_t, std::uint16_t>;
  using Row = Vec<Lane, kLanes<Pixel>>;

  PALMCORE_INLINE Row at(int row) const {
    Row indices;
    __builtin_memcpy(&indices, first + row * stride, sizeof indices);
    return indices;
  }

  PALMCORE_INLINE bool undecided(int row) const {
    Row found{};
    for (int i = 0; i < kRowsAtOnce; ++i) found |= Row((at(row + i) & mask()) == mask());
    std::uint32_t words[sizeof found / 4], any = 0;
    __builtin_memcpy(words, &found, sizeof found);
    for (std::uint32_t word : words) any |= word;
    return any != 0;
  }

  PALMCORE_INLINE void set(int row, Indices winners) const {
    store(first + row * stride,
          (at(row) & Lane(~mask())) | __builtin_convertvector(winners << (8 * phase), Row));
  }

  PALMCORE_INLINE Lane mask() const { return Lane(kUndecided << (8 * phase)); }

  std::uint8_t* first;
  int stride, phase;
};

template <class Pixel>
void map_tile(const BankView<Pixel>& bank, int angles, const Pixel* first,
              const OrientationTile& tile) {
  typename Strip<Pixel>::Sum even[kMaxAngles / 2][kRowsAtOnce], odd[kMaxAngles / 2][kRowsAtOnce];
  for (int col = 0; col < tile.cols; col += kLanes<Pixel>) {
    for (int phase = 0; phase < Strip<Pixel>::kStep; ++phase) {
      const StripIndices<Pixel> indices{tile.indices + col, tile.cols, phase};
      for (int top = 0, end = 0; top < tile.rows; top = end + kRowsAtOnce) {
        for (end = top; end < tile.rows && indices.undecided(end);) end += kRowsAtOnce;
        if (end == top) continue;
        const Strip<Pixel> strip(bank, first + top * tile.stride + col + phase, tile.stride,
                                 end - top, tile.scratch);
        for (int row = top; row < end; row += kRowsAtOnce) {
          strip.sums(row - top, 1, even, odd);
          for (int i = 0; i < kRowsAtOnce; ++i) {
            indices.set(row + i, least_response(even, odd, i, angles));
          }
        }
      }
    }
  }
}

}  // namespace

const OrientationKernels orientation_kernels = {map_tile<std::int16_t>, map_tile<float>};

}  // namespace palmcore::PALMCORE_ISA
