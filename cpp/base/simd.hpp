// Vector types for *.simd.cpp files, as wide as the instruction set being compiled.
//
// Everything in such a file must have internal linkage, apart from its kernel table, and must not
// call std:: templates or other inline functions from shared headers: the linker keeps one copy of
// each, and an AVX-512 copy would crash an older processor.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define PALMCORE_INLINE inline __attribute__((always_inline))

namespace palmcore::PALMCORE_ISA {
namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kVectorRegisters = 32;
#else
constexpr int kVectorRegisters = 16;
#endif

template <class T, int Size>
struct VectorOf {
  typedef T type __attribute__((vector_size(Size)));
};

template <class T, int Size = kVectorBytes>
using Vec = typename VectorOf<T, Size>::type;

template <class T>
constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T>
PALMCORE_INLINE Vec<T> load(const T* from) {
  Vec<T> vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V>
PALMCORE_INLINE void store(void* to, V vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

template <class T>
PALMCORE_INLINE Vec<T> splat(T value) {
  return value - Vec<T>{};  // Subtracting zero folds away; adding it would not, because of -0.0.
}

// These serve scalars and vectors alike.
template <class V>
PALMCORE_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
PALMCORE_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

// Each lane of `a` and `b` holds two 16-bit numbers; both products are added to the lane of `sum`.
PALMCORE_INLINE Vec<std::int32_t> multiply_add_pairs(Vec<std::int32_t> a, Vec<std::int32_t> b,
                                                     Vec<std::int32_t> sum) {
#if defined(__AVX512VNNI__)
  // With the intrinsic, GCC 12 copies every sum to another register and back, at half the speed.
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
#elif defined(__AVX512F__)
  return sum + Vec<std::int32_t>(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
  return sum + Vec<std::int32_t>(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__x86_64__)
  return sum + Vec<std::int32_t>(_mm_madd_epi16(__m128i(a), __m128i(b)));
#elif defined(__aarch64__)
  const auto x = int16x8_t(a), y = int16x8_t(b);
  const auto low = vmull_s16(vget_low_s16(x), vget_low_s16(y));
  return sum + Vec<std::int32_t>(vpaddq_s32(low, vmull_high_s16(x, y)));
#else
  return sum + (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
#endif
}

// Holds a vector in a register and hides its origin. GCC would otherwise load it again for each
// use, or rearrange the arithmetic around it into slower code.
template <class V>
PALMCORE_INLINE V opaque(V vector) {
#if defined(__x86_64__)
  __asm__("" : "+v"(vector));
#endif
  return vector;
}

using Bytes = Vec<std::uint8_t>;
constexpr std::uint8_t kNoByte = 0x80;

// Repeats 16 bytes throughout a vector.
PALMCORE_INLINE Bytes repeated(const std::uint8_t* sixteen) {
#if defined(__AVX512F__)
  const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(sixteen));
  return Bytes(_mm512_maskz_broadcast_i32x4(0xffff, part));
#elif defined(__AVX2__)
  const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(sixteen));
  return Bytes(_mm256_broadcastsi128_si256(part));
#else
  return load(sixteen);
#endif
}

// Each index picks among the 16 bytes of `table` that lie beside it. kNoByte gives zero.
PALMCORE_INLINE Bytes look_up(Bytes table, Bytes indices) {
#if defined(__AVX512F__)
  return Bytes(_mm512_shuffle_epi8(__m512i(table), __m512i(indices)));
#elif defined(__AVX2__)
  return Bytes(_mm256_shuffle_epi8(__m256i(table), __m256i(indices)));
#elif defined(__x86_64__)
  return Bytes(_mm_shuffle_epi8(__m128i(table), __m128i(indices)));
#elif defined(__aarch64__)
  return Bytes(vqtbl1q_u8(uint8x16_t(table), uint8x16_t(indices)));
#else
  Bytes found{};
  for (int i = 0; i < 16; ++i) found[i] = indices[i] < 16 ? table[indices[i]] : 0;
  return found;
#endif
}

// Combines all lanes with `combine`, by halving.
template <class T, int Size = kVectorBytes, class Combine>
PALMCORE_INLINE T reduce(Vec<T, Size> vector, Combine combine) {
  if constexpr (Size == 2 * sizeof(T)) {
    return combine(vector[0], vector[1]);
  } else {
    Vec<T, Size / 2> halves[2];
    __builtin_memcpy(halves, &vector, Size);
    return reduce<T, Size / 2>(combine(halves[0], halves[1]), combine);
  }
}

template <class T>
PALMCORE_INLINE T sum_lanes(Vec<T> vector) {
  return reduce<T>(vector, [](auto a, auto b) { return a + b; });
}

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
