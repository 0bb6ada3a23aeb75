// Loops that do nothing but one kind of operation. bench/limits.py compiles and times them.
#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

constexpr int kChains = 12, kSteps = 200'000;

// Returns how many lanes `step` worked on. Independent chains hide its latency.
template <class T, class Step>
double repeat(Step step) {
  volatile T seed = 1;
  Vec<T> sums[kChains], factor = splat<T>(seed), kept{};
  for (Vec<T>& sum : sums) sum = splat<T>(seed);
  for (int i = 0; i < kSteps; ++i) {
#pragma GCC unroll 12
    for (Vec<T>& sum : sums) sum = step(sum, factor);
  }
  for (const Vec<T>& sum : sums) kept += sum;
  seed = kept[0];
  return double(kSteps) * kChains * kLanes<T>;
}

}  // namespace

extern "C" double float32() {
  return repeat<float>([](auto sum, auto factor) { return sum * factor + factor; });
}

extern "C" double float64() {
  return repeat<double>([](auto sum, auto factor) { return sum * factor + factor; });
}

extern "C" double int16() {
  return 2 * repeat<std::int32_t>(
                 [](auto sum, auto factor) { return multiply_add_pairs(sum, factor, sum); });
}

// Adds bytes from the first cache.
extern "C" double byte_additions() {
  constexpr int kSums = 12, kStarts = 16;
  alignas(64) static std::uint8_t aligned[kStarts * kSums * kVectorBytes];
  Vec<std::uint8_t> sums[kSums] = {};
  for (unsigned step = 0; step < kSteps; ++step) {
    const std::uint8_t* row = aligned + step % kStarts * kSums * kVectorBytes;
    __asm__("" : "+r"(row));
#pragma GCC unroll 12
    for (int i = 0; i < kSums; ++i) sums[i] += load(row + i * kVectorBytes);
  }
#pragma GCC unroll 12
  for (int i = 0; i < kSums; ++i) store(aligned + i * kVectorBytes, sums[i]);
  return double(kSteps) * kSums * kVectorBytes;
}

}  // namespace palmcore::PALMCORE_ISA
