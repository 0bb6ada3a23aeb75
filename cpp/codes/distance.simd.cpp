// Each lane holds another reference, so no count is ever summed across lanes, and rows outside the
// overlap are simply skipped.
#include "codes/distance.hpp"

#include "codes/counters.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using namespace codes;

// Gives each code a lane. Spare lanes repeat the last.
void interleave_codes(const std::uint32_t* codes, int count, int words, Words* out) {
  for (int word = 0; word < words; ++word) {
    Words lanes;
#pragma GCC unroll 16
    for (int i = 0; i < kWordLanes; ++i) lanes[i] = codes[min(i, count - 1) * words + word];
    out[word] = lanes;
  }
}

// Moves the references' column x + dx to x. `overlap` gets the bits that they still cover.
void shift_columns(const Shape shape, const Words* references, int dx, Words* shifted,
                   std::uint32_t* overlap) {
  const int row_words = shape.phases * shape.planes;
  for (int phase = 0; phase < shape.phases; ++phase) {
    const int source = phase + dx + kWordBits * shape.phases;
    const int step = source / shape.phases - kWordBits, right = max(step, 0), left = max(-step, 0);
    for (int plane = 0; plane < shape.planes; ++plane) {
      const int from = source % shape.phases * shape.planes + plane;
      const int to = phase * shape.planes + plane;
      for (int row = 0; row < shape.words; row += row_words) {
        shifted[row + to] = references[row + from] >> right << left;
        overlap[row + to] = ~0u >> right << left;
      }
    }
  }
}

// Lowers least[probe][vector] to the distance at each shift of the rows.
template <class Measure, class Counter>
void shift_rows(const Distance& distance, const Counter& counter, int columns,
                Shares (*least)[Counter::kVectors]) {
  const Shape shape = distance.shape;
  const int groups = shape.planes / Measure::kPlanes, row_items = shape.phases * groups;
  for (int dy = -distance.shift; dy <= distance.shift; ++dy) {
    const int rows = shape.rows - max(dy, -dy);
    typename Counter::Totals totals = {};
    counter.add(max(-dy, 0) * row_items, max(dy, 0) * row_items, rows * row_items, totals);
    const float share = 1.0f / float(rows * columns * groups);
#pragma GCC unroll 4
    for (int probe = 0; probe < Counter::kProbes; ++probe) {
      for (int vector = 0; vector < Counter::kVectors; ++vector) {
        Shares shares[Measure::kCounts];
#pragma GCC unroll 5
        for (int i = 0; i < Measure::kCounts; ++i) {
          const auto total = Vec<std::int32_t>(totals[probe][vector][i]);
          shares[i] = share * __builtin_convertvector(total, Shares);
        }
        const Shares found = Measure::distance(shares, distance.weights);
        least[probe][vector] = min(least[probe][vector], found);
      }
    }
  }
}

template <class Measure, class Counter>
void compare_with(const Distance& distance, const Tile& tile) {
  constexpr int kVectors = Counter::kVectors, kProbes = Counter::kProbes;
  const int words = distance.shape.words, rows = int(tile.probes.count);
  Words* references = reinterpret_cast<Words*>(tile.scratch);
  Words* shifted = references + kVectors * words;
  auto* overlap = reinterpret_cast<std::uint32_t*>(shifted + words);
  Counter counter(words, overlap + words);

  for (int first = 0; first < int(tile.references.count); first += kVectors * kWordLanes) {
    const int cols = min(kVectors * kWordLanes, int(tile.references.count) - first);
    for (int vector = 0; vector < kVectors; ++vector) {
      const int skipped = min(vector * kWordLanes, cols - 1);
      interleave_codes(tile.references.words + (first + skipped) * words, cols - skipped, words,
                       references + vector * words);
    }
    Shares least[kTileProbes][kVectors];
    for (int row = 0; row < (rows + kProbes - 1) / kProbes * kProbes; ++row) {
      for (Shares& each : least[row]) each = splat(1e30f);
    }
    for (int dx = -distance.shift; dx <= distance.shift; ++dx) {
      for (int vector = 0; vector < kVectors; ++vector) {
        shift_columns(distance.shape, references + vector * words, dx, shifted, overlap);
        counter.set_references(vector, shifted);
      }
      for (int row = 0; row < rows; row += kProbes) {
        const std::uint32_t* probes[kProbes];
        for (int i = 0; i < kProbes; ++i) {
          probes[i] = tile.probes.words + min(row + i, rows - 1) * words;
        }
        counter.set_probes(probes, overlap);
        shift_rows<Measure>(distance, counter, distance.shape.rows - max(dx, -dx), least + row);
      }
    }
    for (int row = 0; row < rows; ++row) {
      for (Shares& each : least[row]) each = 1 - each;
      __builtin_memcpy(tile.scores + row * tile.stride + first, least[row], cols * sizeof(float));
    }
  }
}

template <class Measure>
void compare_by(const Distance& distance, const Tile& tile) {
  constexpr int kProbes = Measure::kCounts * 8 <= kVectorRegisters ? 4 : 2;
  if (tile.probes.count < kProbes) {
    return compare_with<Measure, BitCounter<Measure, 1>>(distance, tile);
  }
  compare_with<Measure, BitCounter<Measure, kProbes>>(distance, tile);
}

template <int Planes>
void compare_bits(const Distance& distance, const Tile& tile) {
#if defined(__x86_64__) && !defined(__AVX512VPOPCNTDQ__)
  if (tile.probes.count >= 4 && tile.references.count > kVectorBytes &&
      distance.shape.words / Planes <= NibbleCounter<Planes>::kMostItems) {
    return compare_with<Hamming<Planes>, NibbleCounter<Planes>>(distance, tile);
  }
#endif
  compare_by<Hamming<Planes>>(distance, tile);
}

void compare(const Distance& distance, const Tile& tile) {
  constexpr void (*kByMeasure[])(const Distance&, const Tile&) = {
      compare_bits<1>,       compare_bits<3>,     compare_by<Angle>, compare_by<Sided>,
      compare_by<TwoAngles>, compare_by<Fragile>, compare_by<Area>};
  kByMeasure[int(distance.measure)](distance, tile);
}

}  // namespace

const codes::DistanceKernels code_distance_kernels = {compare};

}  // namespace palmcore::PALMCORE_ISA
