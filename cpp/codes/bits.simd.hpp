// Bit counts and sign bits, which vector extensions cannot express.
#pragma once

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Words = Vec<std::uint32_t>;

constexpr int kWordLanes = kLanes<std::uint32_t>;

// Bit i of the result is the top bit of lane i.
PALMCORE_INLINE std::uint32_t top_bits(Words words) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(__m512i(words));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(__m256(words));
#elif defined(__x86_64__)
  return _mm_movemask_ps(__m128(words));
#else
  return sum_lanes<std::uint32_t>(words >> 31 << Words{0, 1, 2, 3});
#endif
}

// Up to kCountsInARun results of count_bits may be added up before lane_totals reads them.
#if defined(__AVX512VPOPCNTDQ__)
constexpr int kCountsInARun = 1 << 20;

PALMCORE_INLINE Words count_bits(Words words) { return Words(_mm512_popcnt_epi32(__m512i(words))); }
PALMCORE_INLINE Words lane_totals(Words counts) { return counts; }
#else
constexpr int kCountsInARun = 31;

PALMCORE_INLINE Words count_bits(Words words) {
#if defined(__aarch64__)
  return Words(vcntq_u8(uint8x16_t(words)));
#else
  static constexpr std::uint8_t kCounts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  const Bytes counts = repeated(kCounts);
  return Words(look_up(counts, Bytes(words & 0x0f0f0f0f)) +
               look_up(counts, Bytes(words >> 4 & 0x0f0f0f0f)));
#endif
}

PALMCORE_INLINE Words lane_totals(Words counts) {
  const Words halves = (counts & 0x00ff00ff) + (counts >> 8 & 0x00ff00ff);
  return (halves & 0xffff) + (halves >> 16);
}
#endif

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
