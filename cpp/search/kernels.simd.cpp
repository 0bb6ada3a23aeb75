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

// Batcher's odd-even merge sort: the same comparisons for any input, so each lane sorts its own.
struct Network {
  std::uint8_t pairs[3839][2];
};

constexpr Network kNetwork = [] {
  Network network{};
  int size = 0;
  for (int run = 1; run < kQuadrantBits; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int start = gap % run; start + gap < kQuadrantBits; start += 2 * gap) {
        for (int i = start; i < start + gap; ++i) {
          if (i / (2 * run) != (i + gap) / (2 * run)) continue;
          network.pairs[size][0] = std::uint8_t(i);
          network.pairs[size++][1] = std::uint8_t(i + gap);
        }
      }
    }
  }
  return network;
}();

void rank(const std::int16_t* levels, const int* places, const std::int16_t* tags,
          const ShiftRun* runs, int run_count, Ranking& ranking) {
  constexpr int kWidth = Ranking::kShifts;
  // A run is stored whole. Its excess is overwritten by the next run, or by the next plane's.
  alignas(64) std::int16_t keys[(kQuadrantBits + 1) * kWidth] = {};
  for (int plane = 0; plane < kQuadrantBits; ++plane) {
    for (const ShiftRun* run = runs; run < runs + run_count; ++run) {
      Vec<std::int16_t, 2 * ShiftRun::kLongest> row;
      __builtin_memcpy(&row, levels + places[plane] + run->offset, sizeof row);
      row += tags[plane];
      __builtin_memcpy(keys + plane * kWidth + run->column, &row, sizeof row);
    }
  }
  for (const auto& pair : kNetwork.pairs) {
    std::int16_t *low = keys + pair[0] * kWidth, *high = keys + pair[1] * kWidth;
    for (int x = 0; x < kWidth; x += kLanes<std::int16_t>) {
      const auto a = load(low + x), b = load(high + x);
      store(low + x, min(a, b));
      store(high + x, max(a, b));
    }
  }
  for (int plane = 0; plane < kQuadrantBits; ++plane) {
    for (int x = 0; x < kWidth; x += kLanes<std::int16_t>) {
      const auto sorted = load(keys + plane * kWidth + x);
      store(&ranking.offsets[plane][x], (sorted & 255) * (kPlaneBytes / kOffsetUnit));
    }
  }
}

void count_bits(const std::uint8_t* block, int count, int* totals) {
  for (int first = 0; first < count; first += 64) {
    const std::uint64_t mask = ~std::uint64_t{0} >> max(first + 64 - count, 0);
    for (int plane = 0; plane < kSketchBits; ++plane) {
      std::uint64_t word;
      __builtin_memcpy(&word, block + plane * kPlaneBytes + first / 8, sizeof word);
      totals[plane] += __builtin_popcountll(word & mask);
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

template <int Digits, int From>
PALMCORE_INLINE Counts<Digits> highest(const Counts<From>& number) {
  Counts<Digits> result;
#pragma GCC unroll 16
  for (int i = 0; i < Digits; ++i) result.digits[i] = number.digits[From - Digits + i];
  return result;
}

// Counts the set bits of 2^Digits - 1 planes with a tree of full adders.
template <int Digits, int Stride>
PALMCORE_INLINE Counts<Digits> count(const std::uint8_t* planes, const std::int16_t* offsets) {
  constexpr int kHalf = (1 << (Digits - 1)) - 1;
  const std::uint8_t* middle = planes + kOffsetUnit * std::ptrdiff_t{offsets[kHalf * Stride]};
  if constexpr (Digits == 1) {
    return {{Bits(load(middle))}};
  } else {
    const auto left = count<Digits - 1, Stride>(planes, offsets);
    const auto right = count<Digits - 1, Stride>(planes, offsets + (kHalf + 1) * Stride);
    return add<Digits>(left, right, Bits(load(middle)));
  }
}

// The set bits among the picks at one end of a ranking.
template <int Stride>
PALMCORE_INLINE Counts<5> picked(Quick, const std::uint8_t* planes, const std::int16_t* end) {
  return count<5, Stride>(planes, end);
}

template <int Stride>
PALMCORE_INLINE Counts<7> picked(Thorough, const std::uint8_t* planes, const std::int16_t* end) {
  const auto twice = count<5, Stride>(planes, end);
  const auto once = count<6, Stride>(planes, end + Thorough::kDoubled * Stride);
  const auto halves = add<6>(twice, highest<5>(once));
  Counts<7> sum{{once.digits[0]}};
#pragma GCC unroll 16
  for (int i = 0; i < 6; ++i) sum.digits[i + 1] = halves.digits[i];
  return sum;
}

template <class Kind>
PALMCORE_INLINE auto agreements(const std::uint8_t* planes, const Ranking& ranking, int column) {
  constexpr int kStride = Ranking::kShifts;
  const auto set = picked<-kStride>(Kind{}, planes, ranking.offsets[kQuadrantBits - 1] + column);
  auto clear = picked<kStride>(Kind{}, planes, ranking.offsets[0] + column);
  for (Bits& digit : clear.digits) digit = ~digit;  // A constant less the set bits.
  return highest<Kind::kCountDigits>(add<sizeof set / sizeof(Bits) + 1>(set, clear));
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

// From the top digit down, a number drops out when it lacks a digit that one of the others has.
template <int Count, int Digits>
PALMCORE_INLINE Counts<Digits> largest(const Counts<Digits>* held, const Window& window) {
  Counts<Digits> best;
  Bits running[Count];
#pragma GCC unroll 16
  for (Bits& each : running) each = ~Bits{};
#pragma GCC unroll 16
  for (int digit = Digits - 1; digit >= 0; --digit) {
    Bits any{};
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) any |= running[i] & held[window.slots[i]].digits[digit];
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) running[i] &= ~(~held[window.slots[i]].digits[digit] & any);
    best.digits[digit] = any;
  }
  return best;
}

template <class Kind>
void vote(const Query& query, const std::uint8_t* block, const std::uint8_t* next_block,
          std::uint8_t* votes) {
  using Count = Counts<Kind::kCountDigits>;
  using Total = Counts<Kind::kVoteDigits>;
  constexpr int kColumns = kPlaneBytes / kVectorBytes;
  const int steps = query.step_count;
  const int planes_ahead = kQuadrantBits / (kColumns * steps) + 1;
  int fetched = next_block ? 0 : kSketchBits;
  for (int column = 0; column < kPlaneBytes; column += kVectorBytes) {
    Total totals[kMostWindows], best{};
    for (int quadrant = 0; quadrant < kQuadrants; ++quadrant) {
      const std::uint8_t* planes = block + quadrant * kQuadrantBytes + column;
      Count held[kMostSlots];
      for (int at = 0, window = 0; at < steps; ++at) {
        for (const int end = min(fetched + planes_ahead, kSketchBits); fetched < end; ++fetched) {
          __builtin_prefetch(next_block + fetched * kPlaneBytes, 0, 2);
        }
        const VoteStep step = query.steps[at];
        const Ranking& ranking =
            query.rankings[step.shift / Ranking::kShifts * kQuadrants + quadrant];
        held[step.slot] = agreements<Kind>(planes, ranking, step.shift % Ranking::kShifts);
        for (; window < step.settled; ++window) {
          const Count count = largest<Kind::kWindowShifts>(held, query.windows[window]);
          if (quadrant == 0) {
            totals[window] = add<Kind::kVoteDigits>(Total{}, count);
          } else if (quadrant < kQuadrants - 1) {
            totals[window] = add<Kind::kVoteDigits>(totals[window], count);
          } else {
            keep_larger(best, add<Kind::kVoteDigits>(totals[window], count));
          }
        }
      }
    }
    for (int i = 0; i < Kind::kVoteDigits; ++i) {
      store(votes + i * kPlaneBytes + column, best.digits[i]);
    }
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

const SearchKernels search_kernels = {extract_features, slice,         count_bits, rank,
                                      vote<Quick>,      vote<Thorough>};

}  // namespace palmcore::PALMCORE_ISA
