// The matcher's speed baseline: for each reference, the least XOR-and-popcount distance of its 768
// bytes to 289 ready-made shifts of a probe. test_matching.py compiles it for the running machine.
#include <cstddef>
#include <cstdint>

constexpr int kWords = 768 / 8, kShifts = 289;

extern "C" void sweep(const std::uint64_t* shifts, const std::uint64_t* references,
                      std::size_t count, std::uint64_t* distances) {
  for (std::size_t reference = 0; reference < count; ++reference, references += kWords) {
    std::uint64_t least = ~0ull;
    for (int shift = 0; shift < kShifts; ++shift) {
      std::uint64_t distance = 0;
#pragma GCC unroll 12
      for (int word = 0; word < kWords; ++word) {
        distance += __builtin_popcountll(shifts[shift * kWords + word] ^ references[word]);
      }
      least = distance < least ? distance : least;
    }
    distances[reference] = least;
  }
}
