#include "search/kernels.hpp"

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

std::size_t narrow(const std::uint64_t* digits, std::size_t stride, std::size_t blocks,
                   std::size_t wanted, std::uint64_t* __restrict tied,
                   std::uint64_t* __restrict chosen) {
  std::size_t higher = 0;
  for (std::size_t block = 0; block < blocks && higher <= wanted; ++block) {
    for (int i = 0; i < kPlaneWords; ++i)
      higher += __builtin_popcountll(tied[block * kPlaneWords + i] & digits[block * stride + i]);
  }
  const std::uint64_t all_fit = higher <= wanted ? ~std::uint64_t{0} : 0;
  for (std::size_t word = 0; word < blocks * kPlaneWords; word += kLanes<std::uint64_t>) {
    const auto still = load(tied + word);
    const auto ahead = still & load(digits + word / kPlaneWords * stride + word % kPlaneWords);
    store(chosen + word, load(chosen + word) | (ahead & all_fit));
    store(tied + word, ahead ^ (still & all_fit));
  }
  return wanted - (higher & all_fit);
}

void count_bits(const std::uint8_t* block, int count, int* totals) {
  std::uint64_t masks[kPlaneWords];
  for (int i = 0; i < kPlaneWords; ++i)
    masks[i] = count > 64 * i ? ~std::uint64_t{0} >> max(64 * i + 64 - count, 0) : 0;
#pragma GCC unroll 1
  for (int plane = 0; plane < kSketchBits; ++plane) {
    std::uint64_t words[kPlaneWords], total = 0;
    __builtin_memcpy(words, block + plane * kPlaneBytes, sizeof words);
    for (int i = 0; i < kPlaneWords; ++i) total += __builtin_popcountll(words[i] & masks[i]);
    totals[plane] += int(total);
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

template <int Digits, int From>
PALMCORE_INLINE Counts<Digits> widened(const Counts<From>& number) {
  Counts<Digits> result;
#pragma GCC unroll 16
  for (int i = 0; i < Digits; ++i) result.digits[i] = i < From ? number.digits[i] : Bits{};
  return result;
}

// Counts the set bits of `input(First)` and the next 2^Digits - 2 with a tree of full adders.
template <int Digits, int First = 0, class Input>
PALMCORE_INLINE Counts<Digits> count(const Input& input) {
  constexpr int kHalf = (1 << (Digits - 1)) - 1;
  if constexpr (Digits == 1) {
    return {{input(First)}};
  } else {
    const auto left = count<Digits - 1, First>(input);
    const auto right = count<Digits - 1, First + kHalf + 1>(input);
    return add<Digits>(left, right, input(First + kHalf));
  }
}

// The planes of a ranking, from one of its ends inwards.
template <int Stride>
struct Picks {
  const std::uint8_t* planes;
  const std::int16_t* end;
  PALMCORE_INLINE Bits operator()(int rank) const {
#if defined(__AVX512F__)
    if constexpr (Stride * Stride == 1) {  // Loads are what is scarce, so one brings two offsets.
      std::uint32_t two;
      __builtin_memcpy(&two, end + rank / 2 * 2 * Stride - (Stride < 0), sizeof two);
      __asm__("" : "+r"(two));
      return Bits(load(planes + kOffsetUnit * std::size_t{rank % 2 ? two >> 16 : two & 0xffff}));
    }
#endif
    return Bits(load(planes + kOffsetUnit * std::ptrdiff_t{end[rank * Stride]}));
  }
};

// The largest number of that many digits, less this one.
template <int Digits>
PALMCORE_INLINE Counts<Digits> complement(Counts<Digits> number) {
#pragma GCC unroll 16
  for (Bits& digit : number.digits) digit = ~digit;
  return number;
}

template <int Digits, int Stride>
PALMCORE_INLINE Counts<Digits> agreeing_pairs(Picks<Stride> low, Picks<-Stride> high) {
  const auto both_set = [&](int i) __attribute__((always_inline)) {
    return high(2 * i) & high(2 * i + 1);
  };
  const auto either_set = [&](int i) __attribute__((always_inline)) {
    return low(2 * i) | low(2 * i + 1);
  };
  const auto set = count<Digits - 1, 1>(both_set);
  return add<Digits>(set, complement(count<Digits - 1>(either_set)), both_set(0));
}

// The set bits among the thorough vote's picks at one end.
template <int Stride>
PALMCORE_INLINE Counts<7> weighted_count(Picks<Stride> picks) {
  const auto twice = count<5>(picks);
  const auto once = count<6, Thorough::kDoubled>(picks);
  const auto halves = add<6>(twice, highest<5>(once));
  Counts<7> sum{{once.digits[0]}};
#pragma GCC unroll 16
  for (int i = 0; i < 6; ++i) sum.digits[i + 1] = halves.digits[i];
  return sum;
}

struct RankedPicks {
  Picks<Ranking::kShifts> low;
  Picks<-Ranking::kShifts> high;

  PALMCORE_INLINE RankedPicks(const Query& query, int quadrant, int at,
                              const std::uint8_t* planes) {
    const int shift = query.steps[at].shift, column = shift % Ranking::kShifts;
    const auto& offsets = query.rankings[shift / Ranking::kShifts * kQuadrants + quadrant].offsets;
    low = {planes, offsets[0] + column}, high = {planes, offsets[kQuadrantBits - 1] + column};
  }
};

PALMCORE_INLINE auto agreements(Quick, const Query& query, int quadrant, int at,
                                const std::uint8_t* planes) {
  const std::int16_t* offsets = query.ends[quadrant * query.step_count + at].offsets;
  return agreeing_pairs<Quick::kCountDigits, 1>({planes, offsets},
                                                {planes, offsets + 2 * Ends::kEach - 1});
}

PALMCORE_INLINE auto agreements(Broad, const Query& query, int quadrant, int at,
                                const std::uint8_t* planes) {
  const RankedPicks picks(query, quadrant, at, planes);
  return agreeing_pairs<Broad::kCountDigits>(picks.low, picks.high);
}

PALMCORE_INLINE auto agreements(Thorough, const Query& query, int quadrant, int at,
                                const std::uint8_t* planes) {
  const RankedPicks picks(query, quadrant, at, planes);
  const auto set = weighted_count(picks.high);
  return highest<Thorough::kCountDigits>(add<8>(set, complement(weighted_count(picks.low))));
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
        held[step.slot] = agreements(Kind{}, query, quadrant, at, planes);
        for (; window < step.settled; ++window) {
          const Count count = largest<Kind::kWindowShifts>(held, query.windows[window]);
          if (quadrant == 0) {
            totals[window] = widened<Kind::kVoteDigits>(count);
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

const SearchKernels search_kernels = {slice,       count_bits,  narrow,
                                      vote<Quick>, vote<Broad>, vote<Thorough>};

}  // namespace palmcore::PALMCORE_ISA
