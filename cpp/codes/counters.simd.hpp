// Ways to add up a measure's counts, for kProbes probes and kVectors vectors of references.
//
// `add` counts over `items` groups of a measure's planes, from one group of each side on.
#pragma once

#include "codes/measures.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

// Marks the bits and counts them.
template <class Measure, int Probes>
class BitCounter {
 public:
  static constexpr int kProbes = Probes, kVectors = 1;
  using Totals = Words[kProbes][kVectors][Measure::kCounts];

  BitCounter(int words, std::uint32_t* scratch) : words_(words), probes_(scratch) {}

  void set_references(int, const Words* shifted) { references_ = shifted; }

  void set_probes(const std::uint32_t* const* probes, const std::uint32_t* overlap) {
    const int words = words_;
    for (int probe = 0; probe < kProbes; ++probe) {
      const std::uint32_t* from = probes[probe];
      std::uint32_t* to = probes_ + probe * words;
      for (int i = 0; i < words; i += kWordLanes) store(to + i, load(from + i) & load(overlap + i));
    }
  }

  PALMCORE_INLINE void add(int probe_item, int reference_item, int items, Totals& totals) const {
    const std::uint32_t* probes = probes_ + probe_item * kPlanes;
    const Words* references = references_ + reference_item * kPlanes;
    for (; items > 0; items -= kCountsInARun) {
      Words counts[kProbes][kCounts] = {};
      const Words* const end = references + min(items, kCountsInARun) * kPlanes;
      for (; references != end; references += kPlanes, probes += kPlanes) {
#pragma GCC unroll 4
        for (int probe = 0; probe < kProbes; ++probe) {
          const std::uint32_t* words = probes + std::ptrdiff_t(probe) * words_;
          Words own[kPlanes], bits[kCounts];
#pragma GCC unroll 12
          for (int i = 0; i < kPlanes; ++i) own[i] = opaque(splat(words[i]));
          Measure::mark(own, references, bits);
#pragma GCC unroll 5
          for (int i = 0; i < kCounts; ++i) counts[probe][i] += count_bits(bits[i]);
        }
      }
#pragma GCC unroll 4
      for (int probe = 0; probe < kProbes; ++probe) {
#pragma GCC unroll 5
        for (int i = 0; i < kCounts; ++i) totals[probe][0][i] += lane_totals(counts[probe][i]);
      }
    }
  }

 private:
  static constexpr int kPlanes = Measure::kPlanes, kCounts = Measure::kCounts;

  const int words_;
  std::uint32_t* const probes_;
  const Words* references_ = nullptr;
};

// The same for one pair of codes, whose lanes hold the shifts of the reference's columns.
template <class Measure>
struct PairCounter {
  static constexpr int kProbes = 1, kVectors = 1;
  using Totals = Words[1][1][Measure::kCounts];

  const std::uint32_t* probe;
  const Words *shifted, *overlap;

  PALMCORE_INLINE void add(int probe_item, int reference_item, int items, Totals& totals) const {
    constexpr int kPlanes = Measure::kPlanes, kCounts = Measure::kCounts;
    for (int first = 0; first < items; first += kCountsInARun) {
      Words counts[kCounts] = {};
      for (int item = first; item < min(items, first + kCountsInARun); ++item) {
        const int word = (reference_item + item) * kPlanes;
        Words own[kPlanes], bits[kCounts];
        for (int i = 0; i < kPlanes; ++i) own[i] = splat(probe[(probe_item + item) * kPlanes + i]);
        Measure::mark(own, shifted + word, bits);
        for (int i = 0; i < kCounts; ++i) counts[i] += count_bits(bits[i] & overlap[word]);
      }
      for (int i = 0; i < kCounts; ++i) totals[0][0][i] += lane_totals(counts[i]);
    }
  }
};

// [first + 16 * second][reference]: a nibble's distances from two others, in the halves of a byte.
struct NibbleDistances {
  alignas(64) std::uint8_t bytes[256 * 16];
};

constexpr NibbleDistances kNibbleDistances = [] {
  NibbleDistances table{};
  for (int i = 0; i < 256 * 16; ++i) {
    const int first = (i ^ i >> 4) & 15, second = (i ^ i >> 8) & 15;
    table.bytes[i] = std::uint8_t(__builtin_popcount(first) + 16 * __builtin_popcount(second));
  }
  return table;
}();

// Hamming distances where no instruction counts a vector's bits. Each byte holds a nibble of
// another reference, and one lookup gives its distances from two probes. That takes half the time
// of BitCounter, but only large tiles repay the preparation.
template <int Planes>
class NibbleCounter {
 public:
  static constexpr int kPairs = 2, kBlocks = 2, kProbes = 2 * kPairs, kVectors = 4 * kBlocks;
  static constexpr int kMostItems = 0xffff / 32;  // Totals have 16 bits.
  using Totals = Words[kProbes][kVectors][Planes];

  NibbleCounter(int words, std::uint32_t* scratch)
      : items_(words / Planes),
        nibbles_(reinterpret_cast<Words*>(scratch)),
        tables_(scratch + 8 * kBlocks * kWordLanes * words) {}

  // Nibbles lie [plane][item][nibble][block]. Byte j of a block comes from its vector j.
  void set_references(int vector, const Words* shifted) {
    const int byte = vector % 4;
    Words* out = nibbles_ + vector / 4;
    for (int plane = 0; plane < Planes; ++plane) {
      for (int item = 0; item < items_; ++item) {
        const Words word = shifted[item * Planes + plane];
#pragma GCC unroll 8
        for (int i = 0; i < 8; ++i, out += kBlocks) {
          const Words nibble = word >> (i / 2 * 4 + i % 2 * 16) & 15;
          *out = byte ? *out | nibble << 8 * byte : nibble;
        }
      }
    }
  }

  // Each nibble of a pair of probes becomes the 16-bit offset of its table.
  void set_probes(const std::uint32_t* const* probes, const std::uint32_t* overlap) {
    using Four = Vec<std::uint32_t, 16>;
    const auto nibbles = [](std::uint32_t word) {
      return (word - Four{}) >> Four{0, 4, 8, 12} & 0x000f000f;
    };
    Four* out = reinterpret_cast<Four*>(tables_);
    for (int plane = 0; plane < Planes; ++plane) {
      for (int i = plane, end = items_ * Planes; i < end; i += Planes) {
        for (int probe = 0; probe < kProbes; probe += 2) {
          *out++ = nibbles(probes[probe][i] & overlap[i]) << 4 |
                   nibbles(probes[probe + 1][i] & overlap[i]) << 8;
        }
      }
    }
  }

  PALMCORE_INLINE void add(int probe_item, int reference_item, int items, Totals& totals) const {
    for (int plane = 0; plane < Planes; ++plane) {
      Halves sums[kProbes][kBlocks][2] = {};
      for (int item = 0; item < items; item += kItemsInARun) {
        add_run(tables_ + (plane * items_ + probe_item + item) * 4 * kPairs,
                nibbles_ + (plane * items_ + reference_item + item) * 8 * kBlocks,
                min(kItemsInARun, items - item), sums);
      }
      for (int probe = 0; probe < kProbes; ++probe) {
#pragma GCC unroll 16
        for (int i = 0; i < kVectors; ++i) {
          totals[probe][i][plane] += Words(sums[probe][i / 4][i % 2]) >> (i & 2) * 8 & 0xffff;
        }
      }
    }
  }

 private:
  using Halves = Vec<std::uint16_t>;

  // Three distances fit half a byte, and those of this many words a whole one.
  static constexpr int kItemsInARun = 7;

  // Adds to sums[probe][block][even or odd bytes].
  __attribute__((noinline)) static void add_run(const std::uint32_t* tables, const Words* nibbles,
                                                int items, Halves (*sums)[kBlocks][2]) {
    // These wrap. The sums of the bytes, and of the bytes moved down four bits, fix both halves.
    Bytes plain[kPairs][kBlocks] = {}, moved[kPairs][kBlocks] = {};
    do {
#pragma GCC unroll 3
      for (int first = 0; first < 8; first += 3) {
        Bytes few[kPairs][kBlocks] = {};
#pragma GCC unroll 3
        for (int i = first; i < first + 3; ++i) {
          if (i == 8) break;
          Bytes references[kBlocks];
          for (int block = 0; block < kBlocks; ++block) {
            references[block] = opaque(Bytes(nibbles[i * kBlocks + block]));
          }
#pragma GCC unroll 4
          for (int pair = 0; pair < kPairs; ++pair) {
            std::uint16_t offset;
            __builtin_memcpy(&offset, reinterpret_cast<const char*>(tables + 4 * pair) + 2 * i, 2);
            const Bytes table = repeated(kNibbleDistances.bytes + offset);
#pragma GCC unroll 4
            for (int block = 0; block < kBlocks; ++block) {
              few[pair][block] += look_up(table, references[block]);
            }
          }
        }
#pragma GCC unroll 8
        for (int i = 0; i < kPairs * kBlocks; ++i) {
          const int pair = i / kBlocks, block = i % kBlocks;
          plain[pair][block] = opaque(plain[pair][block] + few[pair][block]);
          moved[pair][block] = opaque(moved[pair][block] + Bytes(Halves(few[pair][block]) >> 4));
        }
      }
      tables += 4 * kPairs, nibbles += 8 * kBlocks;
    } while (--items);
#pragma GCC unroll 8
    for (int i = 0; i < kPairs * kBlocks; ++i) {
      const int pair = i / kBlocks, block = i % kBlocks;
      const Halves both = Halves(plain[pair][block]), down = Halves(moved[pair][block]);
      const Halves second_odd = down >> 8, first_odd = ((both >> 8) - 16 * second_odd) & 255;
      const Halves second_even = (down - 16 * first_odd) & 255;
      sums[2 * pair][block][0] += (both - 16 * second_even) & 255;
      sums[2 * pair][block][1] += first_odd;
      sums[2 * pair + 1][block][0] += second_even;
      sums[2 * pair + 1][block][1] += second_odd;
    }
  }

  const int items_;
  Words* const nibbles_;
  std::uint32_t* const tables_;
};

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
