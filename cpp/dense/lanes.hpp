// Vector helpers for this folder's *.simd.cpp files.
#pragma once

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using std::size_t;

template <class T>
using Mask = decltype(Vec<T>{} < Vec<T>{});

template <class T>
PALMCORE_INLINE Vec<T> lane_numbers() {
  Vec<T> numbers;
  for (int lane = 0; lane < kLanes<T>; ++lane) numbers[lane] = T(lane);
  return numbers;
}

// The first `count` values, then zeros. Nothing beyond them is touched.
template <class T>
PALMCORE_INLINE Vec<T> load_first(const T* from, size_t count) {
  if (count == kLanes<T>) return load(from);
#if defined(__AVX512F__)
  return Vec<T>(_mm512_maskz_loadu_epi32(_bzhi_u32(~0u, count * sizeof(T) / 4), from));
#elif defined(__AVX2__)
  const auto mask = lane_numbers<int>() < int(count * sizeof(T) / 4);
  return Vec<T>(_mm256_maskload_ps(reinterpret_cast<const float*>(from), __m256i(mask)));
#else
  Vec<T> vector{};
  for (size_t lane = 0; lane < kLanes<T>; ++lane) {
    T value = 0;
    if (lane < count) __builtin_memcpy(&value, from + lane, sizeof value);
    vector[lane] = value;
  }
  return vector;
#endif
}

template <class T>
PALMCORE_INLINE void store_first(T* to, Vec<T> vector, size_t count) {
  if (count == kLanes<T>) return store(to, vector);
#if defined(__AVX512F__)
  _mm512_mask_storeu_epi32(to, _bzhi_u32(~0u, count * sizeof(T) / 4), __m512i(vector));
#else
  for (size_t lane = 0; lane < kLanes<T>; ++lane) {
    const T value = vector[lane];
    if (lane < count) __builtin_memcpy(to + lane, &value, sizeof value);
  }
#endif
}

// Calls body(start, lanes) over [0, count); `lanes` is a constant in all but the last call.
template <class T, class Body>
PALMCORE_INLINE void for_vectors(size_t count, Body body) {
  size_t start = 0;
  for (; start + kLanes<T> <= count; start += kLanes<T>) body(start, size_t(kLanes<T>));
  if (start < count) body(start, count - start);
}

// Asks for base[offset] in the L2 cache. It may lie outside the array.
template <class T>
PALMCORE_INLINE void prefetch(const T* base, std::ptrdiff_t offset) {
  __builtin_prefetch(reinterpret_cast<const void*>(std::uintptr_t(base) + offset * sizeof(T)), 0,
                     2);
}

#define PALMCORE_LAMBDA __attribute__((always_inline))

// Sums term(start, lanes) in several chains, which hides the latency of addition.
template <class T, class Term>
PALMCORE_INLINE T sum_terms(size_t count, Term term) {
  constexpr size_t kStep = kLanes<T>;
  Vec<T> a{}, b{}, c{}, d{};
  size_t start = 0;
  for (; start + 4 * kStep <= count; start += 4 * kStep) {
    a += term(start, kStep);
    b += term(start + kStep, kStep);
    c += term(start + 2 * kStep, kStep);
    d += term(start + 3 * kStep, kStep);
  }
  for_vectors<T>(count - start,
                 [&](size_t at, size_t lanes) PALMCORE_LAMBDA { a += term(start + at, lanes); });
  return sum_lanes<T>((a + b) + (c + d));
}

// The first lane that is set, or at least kLanes<T> if none is.
template <class T>
PALMCORE_INLINE size_t first_set(Mask<T> mask) {
#if defined(__AVX512F__)
  return _tzcnt_u32(_mm512_movepi32_mask(__m512i(mask))) / (sizeof(T) / 4);
#elif defined(__AVX2__)
  return _tzcnt_u32(_mm256_movemask_epi8(__m256i(mask))) / sizeof(T);
#else
  size_t lane = 0;
  while (lane < kLanes<T> && !mask[lane]) ++lane;
  return lane;
#endif
}

// load_first from a type that may be narrower than T.
template <class T, class In>
PALMCORE_INLINE Vec<T> load_widened(const In* from, size_t count) {
  if constexpr (sizeof(In) == sizeof(T)) {
    return load_first(from, count);
  } else {
    Vec<In, kVectorBytes / 2> half;
    if (count == kLanes<T>) {
      __builtin_memcpy(&half, from, sizeof half);
    } else {
      const auto whole = load_first(from, count);
      __builtin_memcpy(&half, &whole, sizeof half);
    }
#if defined(__AVX512F__)
    return _mm512_maskz_cvtps_pd(0xff, half);  // GCC 12 would convert it in two halves.
#else
    return __builtin_convertvector(half, Vec<T>);
#endif
  }
}

// As many bytes as a vector of T has lanes, as integers.
template <class T>
PALMCORE_INLINE Vec<std::int32_t, 4 * kLanes<T>> load_bytes(const std::uint8_t* from) {
  using Integers = Vec<std::int32_t, 4 * kLanes<T>>;
  // Copying straight into part of a vector would go through the stack, at a fifth of the speed.
  std::uint64_t words[2] = {};
  __builtin_memcpy(words, from, kLanes<T>);
  [[maybe_unused]] const Vec<std::uint64_t, 16> bytes{words[0], words[1]};
  // GCC 12 would widen them one by one.
#if defined(__AVX512F__)
  if constexpr (kLanes<T> == 16)
    return Integers(_mm512_maskz_cvtepu8_epi32(0xffff, __m128i(bytes)));
#endif
#if defined(__AVX2__)
  if constexpr (kLanes<T> == 8) return Integers(_mm256_cvtepu8_epi32(__m128i(bytes)));
#endif
#if defined(__x86_64__)
  if constexpr (kLanes<T> == 4) return Integers(_mm_cvtepu8_epi32(__m128i(bytes)));
#elif defined(__aarch64__)
  if constexpr (kLanes<T> == 4)
    return Integers(vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8(uint8x16_t(bytes))))));
#endif
  Integers values{};
  for (int lane = 0; lane < kLanes<T>; ++lane) values[lane] = from[lane];
  return values;
}

template <class M>
PALMCORE_INLINE bool any(M mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask)) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_epi8(__m256i(mask)) != 0;
#else
  const auto halves = Vec<std::int64_t>(mask);
  return (halves[0] | halves[1]) != 0;
#endif
}

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
