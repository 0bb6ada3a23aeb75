#include "search/kernels.hpp"

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

// A sign less two thirds of the six signs' mean, times 9: a dark spot excites them all.
PALMCORE_INLINE Vec<std::int8_t> contrast(Vec<std::int8_t> cells, int orientation) {
  Vec<std::int8_t> total = splat<std::int8_t>(-3);
  for (int k = 0; k < kOrientations; ++k) {
    const auto step = splat<std::int8_t>(k == orientation ? 16 : -2);
    total += ((cells & splat(std::int8_t(1 << k))) != 0) & step;
  }
  return total & (cells != std::int8_t(kMasked));
}

void extract_features(const std::uint8_t* packed_code, const StrokeFilters& filters,
                      Features& features) {
  constexpr int kPadded = kCoarseSide + 2 * kTapRadius;
  Code code;
  unpack(packed_code, code);
  std::int16_t pooled[kPadded][kPadded] = {};
  for (int k = 0; k < kOrientations; ++k) {
    alignas(64) std::int8_t contrasts[kCells];
    for (int cell = 0; cell < kCells; cell += kVectorBytes) {
      store(contrasts + cell, contrast(Vec<std::int8_t>(load(code.cells + cell)), k));
    }
    for (int y = 0; y < kCoarseSide; ++y) {
      for (int x = 0; x < kCoarseSide; x += kLanes<std::int16_t>) {
        // Each 16-bit lane holds two neighbours on the fine grid.
        using Pairs = Vec<std::int16_t>;
        Vec<std::int8_t, kVectorBytes / 2> coarse;
        __builtin_memcpy(&coarse, contrasts + kFineCells + y * kCoarseSide + x, sizeof coarse);
        const std::int8_t* fine = contrasts + 2 * (y * kFineSide + x);
        const auto pairs = Pairs(load(fine) + load(fine + kFineSide));
        store(&pooled[y + kTapRadius][x + kTapRadius],
              4 * __builtin_convertvector(coarse, Pairs) + (pairs >> 8) + (pairs << 8 >> 8));
      }
    }
    for (int y = 0; y < kCoarseSide; y += 8) {
      for (int x = 0; x < kCoarseSide; x += kLanes<std::int16_t>) {
        Vec<std::int16_t> sums[8] = {};
        for (int dy = 0; dy < kTapSide; ++dy) {
          for (int dx = 0; dx < kTapSide; ++dx) {
            const auto tap = splat(filters.taps[k][dy * kTapSide + dx]);
            for (int i = 0; i < 8; ++i) sums[i] += tap * load(&pooled[y + i + dy][x + dx]);
          }
        }
        for (int i = 0; i < 8; ++i) store(&features.values[k][y + i][x], sums[i]);
      }
    }
  }
}

using Bits = Vec<std::uint64_t>;

// One number for each bit of a vector, lowest digit first.
template <int Digits>
struct Counts {
  Bits digits[Digits];
};

#if defined(__AVX512F__)
#define PALMCORE_LOGIC(a, b, c, table) \
  Bits(_mm512_ternarylogic_epi64(__m512i(a), __m512i(b), __m512i(c), table))
#endif

// `same` where a and b agree, and a where they differ.
PALMCORE_INLINE Bits first_unless_equal(Bits same, Bits a, Bits b) {
#if defined(__AVX512F__)
  return PALMCORE_LOGIC(same, a, b, 0xd4);
#else
  return same ^ ((a ^ b) & (a ^ same));
#endif
}

// Returns the sum's digit and updates the carry.
PALMCORE_INLINE Bits full_add(Bits a, Bits b, Bits& carry) {
#if defined(__AVX512F__)
  // In this order each instruction overwrites an operand that is no longer needed.
  const Bits sum = PALMCORE_LOGIC(a, b, carry, 0x96);
  carry = first_unless_equal(carry, b, sum);
#else
  const Bits odd = a ^ b, sum = odd ^ carry;
  carry = (a & b) | (odd & carry);
#endif
  return sum;
}

template <int Digits, int A, int B>
PALMCORE_INLINE Counts<Digits> add(const Counts<A>& a, const Counts<B>& b, Bits carry = Bits{}) {
  static_assert(A >= B && Digits >= A && Digits <= A + 1);
  Counts<Digits> sum;
#pragma GCC unroll 16
  for (int i = 0; i < A; ++i) {
    sum.digits[i] = full_add(a.digits[i], i < B ? b.digits[i] : Bits{}, carry);
  }
  if constexpr (Digits > A) sum.digits[A] = carry;
  return sum;
}

// Counts the set bits of 2^Digits - 1 planes with a tree of full adders.
template <int Digits>
PALMCORE_INLINE Counts<Digits> count(const std::uint8_t* block, const std::uint16_t* offsets) {
  constexpr int kHalf = (1 << (Digits - 1)) - 1;
  const std::uint8_t* middle = block + kOffsetUnit * offsets[kHalf];
  if constexpr (Digits == 1) {
    return {{Bits(load(middle))}};
  } else {
    const auto left = count<Digits - 1>(block, offsets);
    const auto right = count<Digits - 1>(block, offsets + kHalf + 1);
    return add<Digits>(left, right, Bits(load(middle)));
  }
}

template <int Digits>
PALMCORE_INLINE Counts<Digits + 1> agreements(const std::uint8_t* block,
                                              const Picks<Digits>& picks) {
  const auto set = count<Digits>(block, picks.high);
  auto clear = count<Digits>(block, picks.low);
  for (Bits& digit : clear.digits) digit = ~digit;  // The picks less n: the number of clear bits.
  return add<Digits + 1>(set, clear);
}

template <int Digits>
PALMCORE_INLINE void keep_larger(Counts<Digits>& best, const Counts<Digits>& other) {
  Bits larger{};
#pragma GCC unroll 16
  for (int i = 0; i < Digits; ++i) {
    larger = first_unless_equal(larger, other.digits[i], best.digits[i]);
  }
#pragma GCC unroll 16
  for (int i = 0; i < Digits; ++i) best.digits[i] ^= larger & (best.digits[i] ^ other.digits[i]);
}

// As a tree, so that the comparisons overlap.
template <int Count, int Digits>
PALMCORE_INLINE Counts<Digits> largest(const Counts<Digits>* recent, const std::uint8_t* shifts) {
  if constexpr (Count == 1) {
    return recent[shifts[0] % kRecent];
  } else {
    auto best = largest<Count / 2>(recent, shifts);
    keep_larger(best, largest<Count - Count / 2>(recent, shifts + Count / 2));
    return best;
  }
}

template <int Digits>
void vote(const Query<Digits>& query, const std::uint8_t* block, const std::uint8_t* next_block,
          std::uint8_t* votes) {
  constexpr int kVoteDigits = Query<Digits>::kVoteDigits;
  constexpr int kPlanesAhead = (kQuadrantBits + kShifts - 1) / kShifts;
  for (int column = 0; column < kPlaneBytes; column += kVectorBytes) {
    Counts<kVoteDigits> totals[kMostWindows];
    for (int i = 0; i < query.window_count; ++i) totals[i] = {};
    for (int quadrant = 0; quadrant < kQuadrants; ++quadrant) {
      // Windows are settled as soon as they are complete, which keeps all this in the first cache.
      Counts<Digits + 1> recent[kRecent];
      for (int shift = 0, done = 0; shift < kShifts; ++shift) {
        const int ahead =
            quadrant * kQuadrantBits + min(shift * kPlanesAhead, kQuadrantBits - kPlanesAhead);
        for (int i = 0; i < kPlanesAhead; ++i) {
          __builtin_prefetch(next_block + (ahead + i) * kPlaneBytes, 0, 2);
        }
        recent[shift % kRecent] = agreements(block + column, query.picks[quadrant][shift]);
        for (; done < query.window_count && query.windows[done].shifts[kWindowShifts - 1] == shift;
             ++done) {
          const auto best = largest<kWindowShifts>(recent, query.windows[done].shifts);
          totals[done] = add<kVoteDigits>(totals[done], best);
        }
      }
    }
    Counts<kVoteDigits> best{};
    for (int i = 0; i < query.window_count; ++i) keep_larger(best, totals[i]);
    for (int i = 0; i < kVoteDigits; ++i) store(votes + i * kPlaneBytes + column, best.digits[i]);
  }
}

// Each lane transposes its own 64 x 64 tile of bits, by swapping ever smaller corners.
PALMCORE_INLINE void transpose_tiles(Bits (&rows)[64]) {
  std::uint64_t mask = 0xffffffff;
#pragma GCC unroll 6
  for (int step = 32; step > 0; step /= 2) {
    for (int row = 0; row < 64; row = (row + step + 1) & ~step) {
      const Bits swapped = (rows[row] >> step ^ rows[row + step]) & mask;
      rows[row] ^= swapped << step;
      rows[row + step] ^= swapped;
    }
    mask ^= mask << step / 2;
  }
}

void slice(const std::uint8_t* const* sketches, std::uint8_t* block) {
  for (int group = 0; group < kPlaneBytes; group += 8) {
    for (int byte = 0; byte < kSketchBytes; byte += kVectorBytes) {
      Bits rows[64];
      for (int row = 0; row < 64; ++row) rows[row] = Bits(load(sketches[8 * group + row] + byte));
      transpose_tiles(rows);
      const auto* words = reinterpret_cast<const std::uint8_t*>(rows);
      for (int lane = 0; lane < kLanes<std::uint64_t>; ++lane) {
        std::uint8_t* planes = block + (8 * byte + 64 * lane) * kPlaneBytes + group;
        for (int row = 0; row < 64; ++row) {
          __builtin_memcpy(planes + row * kPlaneBytes, words + row * kVectorBytes + 8 * lane, 8);
        }
      }
    }
  }
}

}  // namespace

const SearchKernels search_kernels = {extract_features, slice, vote<kQuick>, vote<kThorough>};

}  // namespace palmcore::PALMCORE_ISA
