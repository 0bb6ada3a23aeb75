#include "roi/detail.hpp"
#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

constexpr int kSide = kDetailCrop / 2, kCells = kSide * kSide, kMargin = 4;
// Every second row is enough for a mean.
constexpr int kRowStep = 2;
constexpr int kDirections[kDetailDirections] = {1, kSide, kSide + 1, kSide - 1};
using Shorts = Vec<std::int16_t>;

// Reads may run past the ends of a row, where the weights are 0.
struct Plane {
  std::int16_t* cells() { return values + 2 * kSide; }
  alignas(64) std::int16_t values[kCells + 4 * kSide] = {};
};

PALMCORE_INLINE Shorts size_of(Shorts value) { return max(value, -value); }

template <class Value>
PALMCORE_INLINE std::int32_t weighted_sum(const std::int16_t* weights, Value value) {
  Vec<std::int32_t> sum{};
  for (int row = kMargin; row < kSide - kMargin; row += kRowStep) {
    for (int at = row * kSide; at < (row + 1) * kSide; at += kLanes<std::int16_t>) {
      sum = multiply_add_pairs(Vec<std::int32_t>(value(at)), Vec<std::int32_t>(load(weights + at)),
                               sum);
    }
  }
  return sum_lanes<std::int32_t>(sum);
}

void sum_detail(const std::uint8_t* crop, const std::uint8_t* mask, DetailSums& sums) {
  // Plane k holds the sums of (k + 1) x (k + 1) cells, each of 2 x 2 pixels.
  Plane planes[kDetailSizes], grain, weights;
  std::int16_t *half = planes[0].cells(), *grains = grain.cells(), *on_palm = weights.cells();
  for (int y = 0; y < kSide; ++y) {
    const std::uint8_t *upper = crop + 2 * y * kDetailCrop, *lower = upper + kDetailCrop;
    for (int x = 0; x < kSide; ++x) {
      const std::int16_t one = upper[2 * x] + lower[2 * x + 1];
      const std::int16_t other = upper[2 * x + 1] + lower[2 * x];
      half[y * kSide + x] = one + other;
      grains[y * kSide + x] = one - other;
    }
  }
  for (int at = 0; at < kCells; at += kLanes<std::int16_t>) {
    const auto near = [&](int x, int y) { return load(half + at + y * kSide + x); };
    const Shorts four = near(0, 0) + near(-1, 0) + near(0, -1) + near(-1, -1);
    store(planes[1].cells() + at, four);
    store(planes[2].cells() + at,
          four + near(1, -1) + near(1, 0) + near(-1, 1) + near(0, 1) + near(1, 1));
  }
  // A cell counts if the corners of all that it reaches lie on the palm.
  for (int y = kMargin; y < kSide - kMargin; y += kRowStep) {
    const std::uint8_t* above = mask + 2 * (y - kMargin) * kDetailCrop;
    const std::uint8_t* below = mask + 2 * (y + kMargin) * kDetailCrop;
    std::int16_t both[kSide];
    for (int x = 0; x < kSide; ++x) both[x] = (above[2 * x] != 0) & (below[2 * x] != 0);
    for (int x = kMargin; x < kSide - kMargin; ++x) {
      on_palm[y * kSide + x] = both[x - kMargin] & both[x + kMargin];
    }
  }

  sums.cells = weighted_sum(on_palm, [&](int at) { return load(on_palm + at); });
  sums.brightness = weighted_sum(on_palm, [&](int at) { return load(half + at); });
  sums.grain = weighted_sum(on_palm, [&](int at) { return size_of(load(grains + at)); });
  for (int size = 0; size < kDetailSizes; ++size) {
    for (int direction = 0; direction < kDetailDirections; ++direction) {
      const std::int16_t* cells = planes[size].cells();
      const int step = (size + 1) * kDirections[direction];
      sums.bends[size][direction] = weighted_sum(on_palm, [&](int at) {
        const Shorts middle = load(cells + at);
        return size_of(load(cells + at - step) + load(cells + at + step) - middle - middle);
      });
    }
  }
}

}  // namespace

const DetailKernels detail_kernels = {sum_detail};

}  // namespace palmcore::PALMCORE_ISA
