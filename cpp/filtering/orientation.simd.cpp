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

template <class Pixel>
void map_tile(const BankView<Pixel>& bank, int angles, const OrientationTile<Pixel>& tile) {
  constexpr int kStep = Strip<Pixel>::kStep;
  typename Strip<Pixel>::Sum even[kMaxAngles / 2][kRowsAtOnce], odd[kMaxAngles / 2][kRowsAtOnce];
  for (int col = 0; col < tile.cols; col += kLanes<Pixel>) {
    for (int phase = 0; phase < kStep; ++phase) {
      const Strip<Pixel> strip(bank, tile.first + col + phase, tile.stride, tile.rows,
                               tile.scratch);
      for (int row = 0; row < tile.rows; row += kRowsAtOnce) {
        strip.sums(row, 1, even, odd);
        for (int i = 0; i < kRowsAtOnce; ++i) {
          using Narrow =
              Vec<std::conditional_t<kStep == 1, std::uint8_t, std::uint16_t>, kLanes<Pixel>>;
          std::uint8_t* out = tile.indices + (row + i) * tile.cols + col;
          const Indices winners = least_response(even, odd, i, angles) << (8 * phase);
          Narrow earlier{};
          if (phase > 0) __builtin_memcpy(&earlier, out, sizeof earlier);
          store(out, earlier | __builtin_convertvector(winners, Narrow));
        }
      }
    }
  }
}

}  // namespace

const OrientationKernels orientation_kernels = {map_tile<std::int16_t>, map_tile<float>};

}  // namespace palmcore::PALMCORE_ISA
