#include "search/ranking.hpp"

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

constexpr int kPadded = kCoarseSide + 2 * kTapRadius;
using Pooled = std::int16_t[kPadded][kPadded];

// Sums each orientation's contrast over a coarse cell, four times, and over its four fine cells.
// A contrast is a sign less two thirds of the six signs' mean, times 9: a dark spot excites all.
PALMCORE_INLINE void pool_contrasts(const Code& code, Pooled* pooled) {
  using Pairs = Vec<std::int16_t>;  // A lane holds two neighbours on the fine grid.
  // A seventh bit marks the cells that are not masked.
  const auto marked = [](auto cells) { return Pairs((cells | 64) & (cells != kMasked)); };
  for (int y = 0; y < kCoarseSide; ++y) {
    for (int x = 0; x < kCoarseSide; x += kLanes<std::int16_t>) {
      Vec<std::uint8_t, kVectorBytes / 2> narrow;
      __builtin_memcpy(&narrow, code.cells + kFineCells + y * kCoarseSide + x, sizeof narrow);
      const std::uint8_t* fine = code.cells + 2 * (y * kFineSide + x);
      const Pairs coarse = marked(__builtin_convertvector(narrow, Pairs));
      const Pairs upper = marked(load(fine)), lower = marked(load(fine + kFineSide));
      Pairs set[kOrientations + 1], common{};
#pragma GCC unroll 7
      for (int k = 0; k <= kOrientations; ++k) {
        const Pairs two = (upper >> k & 0x101) + (lower >> k & 0x101);
        set[k] = (two & 3) + (two >> 8) + 4 * (coarse >> k & 1);
        common += k < kOrientations ? 2 * set[k] : 3 * set[k];
      }
#pragma GCC unroll 6
      for (int k = 0; k < kOrientations; ++k)
        store(&pooled[k][y + kTapRadius][x + kTapRadius], 18 * set[k] - common);
    }
  }
}

void extract_features(const std::uint8_t* packed_code, const StrokeFilters& filters,
                      Features& features) {
  constexpr int kRows = 8;
  Code code;
  unpack(packed_code, code);
  Pooled pooled[kOrientations] = {};
  pool_contrasts(code, pooled);
#pragma GCC unroll 1
  for (int k = 0; k < kOrientations; ++k) {
#pragma GCC unroll 1
    for (int cell = 0; cell < kCoarseCells / kRows; cell += kLanes<std::int16_t>) {
      const int y = cell / kCoarseSide * kRows, x = cell % kCoarseSide;
      Vec<std::int16_t> sums[kRows] = {};
      // Taps opposite each other are equal.
      const auto* middle = reinterpret_cast<const std::int16_t*>(pooled[k]) +
                           (y + kTapRadius) * kPadded + x + kTapRadius;
      for (int i = 0; i < kRows; ++i)
        sums[i] = filters.taps[k][kTaps / 2] * load(middle + i * kPadded);
#pragma GCC unroll 1
      for (int tap = 0; tap < kTaps / 2; ++tap) {
        const std::int16_t weight = filters.taps[k][tap];
        if (weight == 0) continue;
        const std::ptrdiff_t step =
            (tap / kTapSide - kTapRadius) * kPadded + tap % kTapSide - kTapRadius;
        const std::int16_t *one = middle + step, *other = middle - step;
        for (int i = 0; i < kRows; ++i)
          sums[i] += weight * (load(one + i * kPadded) + load(other + i * kPadded));
      }
      for (int i = 0; i < kRows; ++i) store(&features.values[k][y + i][x], sums[i]);
    }
  }
}

// A bitonic sort makes the same comparisons for any input, so each lane sorts its own keys. It
// works on as many at a time as the registers hold.
using Keys = Vec<std::int16_t>;
constexpr int kHeld = 16, kKeyStride = Ranking::kShifts;

// Orders each key with the one whose index differs in the bits of `Partner`.
template <int Partner, int Count>
PALMCORE_INLINE void exchange(Keys (&keys)[Count]) {
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) {
    if (i > (i ^ Partner)) continue;
    const Keys a = keys[i], b = keys[i ^ Partner];
    keys[i] = min(a, b);
#if defined(__AVX512F__)
    keys[i ^ Partner] = a ^ b ^ keys[i];  // One instruction, on a port that has no minimum.
#else
    keys[i ^ Partner] = max(a, b);
#endif
  }
}

template <int Gap, int Count>
PALMCORE_INLINE void exchange_down_from(Keys (&keys)[Count]) {
  if constexpr (Gap > 0) exchange<Gap>(keys), exchange_down_from<Gap / 2>(keys);
}

// Merges sorted runs in twos, into runs of this length.
template <int Length, int Count>
PALMCORE_INLINE void merge(Keys (&keys)[Count]) {
  exchange<Length - 1>(keys), exchange_down_from<Length / 4>(keys);
}

// Applies `change` to the keys in the rows `row(0)` to `row(Count - 1)`.
template <int Count, class Row, class Change>
PALMCORE_INLINE void in_registers(std::int16_t* rows, Row row, Change change) {
  Keys keys[Count];
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) keys[i] = load(rows + row(i) * kKeyStride);
  change(keys);
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) store(rows + row(i) * kKeyStride, keys[i]);
}

template <class Change>
PALMCORE_INLINE void change_neighbours(std::int16_t* rows, Change change) {
#pragma GCC unroll 1
  for (int first = 0; first < kQuadrantBits; first += kHeld)
    in_registers<kHeld>(rows + first * kKeyStride, [](int i) { return i; }, change);
}

__attribute__((noinline)) void finish_merging(std::int16_t* rows) {
  change_neighbours(rows, [](auto& keys) { exchange_down_from<kHeld / 2>(keys); });
}

// Sorts runs of Count * kHeld rows.
template <int Count>
PALMCORE_INLINE void sort_runs(std::int16_t* rows) {
  if constexpr (Count == 1) {
    change_neighbours(
        rows, [](auto& keys) { merge<2>(keys), merge<4>(keys), merge<8>(keys), merge<16>(keys); });
  } else {
    sort_runs<Count / 2>(rows);
#pragma GCC unroll 1
    for (int task = 0; task < kQuadrantBits / Count; ++task) {
      const std::ptrdiff_t at = task % kHeld;
      in_registers<Count>(
          rows + task / kHeld * Count * kHeld * kKeyStride,
          [at](int i) { return i * kHeld + (i < Count / 2 ? at : kHeld - 1 - at); },
          [](auto& keys) { merge<Count>(keys); });
    }
    finish_merging(rows);
  }
}

void rank(const std::int16_t* levels, const int* places, const std::int16_t* tags,
          const ShiftRun* runs, int run_count, Ranking& ranking) {
  // A run is stored whole. Its excess is overwritten by the next run, or by the next plane's.
  alignas(64) std::int16_t keys[(kQuadrantBits + 1) * kKeyStride];
  for (int plane = 0; plane < kQuadrantBits; ++plane) {
    const std::int16_t *own = levels + places[plane], tag = tags[plane];
    for (const ShiftRun* run = runs; run < runs + run_count; ++run) {
      Vec<std::int16_t, 2 * ShiftRun::kLongest> row;
      __builtin_memcpy(&row, own + run->offset, sizeof row);
      store(keys + plane * kKeyStride + run->column, row + tag);
    }
  }
#pragma GCC unroll 1
  for (int x = 0; x < kKeyStride; x += kLanes<std::int16_t>)
    sort_runs<kQuadrantBits / kHeld>(keys + x);
  auto* offsets = reinterpret_cast<std::int16_t*>(ranking.offsets);
  for (int i = 0; i < kQuadrantBits * kKeyStride; i += kLanes<std::int16_t>)
    store(offsets + i, (load(keys + i) & 255) * (kPlaneBytes / kOffsetUnit));
}

}  // namespace

const RankingKernels ranking_kernels = {extract_features, rank};

}  // namespace palmcore::PALMCORE_ISA
