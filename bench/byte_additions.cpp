// Adds bytes from the first cache and does nothing else. bench/test_matching.py compiles it.
#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {

// Returns how many bytes it added.
extern "C" double add_bytes(std::uint8_t* memory) {
  constexpr int kSums = 12, kSteps = 200'000, kStarts = 16;
  auto* aligned = memory + -reinterpret_cast<std::uintptr_t>(memory) % 64;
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
