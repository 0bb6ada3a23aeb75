// Each lane holds another reference, so no count is ever summed across lanes, and rows outside the
// overlap are simply skipped.
#include "codes/distance.hpp"

#include "codes/measures.simd.hpp"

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

// Adds up the measure's counts over `items` words of each plane, for probes `stride` words apart.
template <class Measure, int Probes>
PALMCORE_INLINE void count(const std::uint32_t* probes, std::ptrdiff_t stride,
                           const Words* references, int items,
                           Words (&totals)[Probes][Measure::kCounts]) {
  for (; items > 0; items -= kCountsInARun) {
    Words counts[Probes][Measure::kCounts] = {};
    const Words* const end = references + min(items, kCountsInARun) * Measure::kPlanes;
    for (; references != end; references += Measure::kPlanes, probes += Measure::kPlanes) {
#pragma GCC unroll 4
      for (int probe = 0; probe < Probes; ++probe) {
        Words own[Measure::kPlanes], bits[Measure::kCounts];
#pragma GCC unroll 12
        for (int i = 0; i < Measure::kPlanes; ++i) own[i] = splat(probes[probe * stride + i]);
        Measure::mark(own, references, bits);
#pragma GCC unroll 5
        for (int i = 0; i < Measure::kCounts; ++i) counts[probe][i] += count_bits(bits[i]);
      }
    }
#pragma GCC unroll 4
    for (int probe = 0; probe < Probes; ++probe) {
#pragma GCC unroll 5
      for (int i = 0; i < Measure::kCounts; ++i) totals[probe][i] += lane_totals(counts[probe][i]);
    }
  }
}

// Lowers `least` to the distance at each shift of the rows.
template <class Measure, int Probes>
void shift_rows(const Distance& distance, const std::uint32_t* probes, const Words* references,
                int columns, Shares* least) {
  const Shape shape = distance.shape;
  const int row_words = shape.phases * shape.planes, groups = shape.planes / Measure::kPlanes;
  for (int dy = -distance.shift; dy <= distance.shift; ++dy) {
    const int rows = shape.rows - max(dy, -dy);
    Words totals[Probes][Measure::kCounts] = {};
    count<Measure, Probes>(probes + max(-dy, 0) * row_words, shape.words,
                           references + max(dy, 0) * row_words, rows * shape.phases * groups,
                           totals);
    const float share = 1.0f / float(rows * columns * groups);
#pragma GCC unroll 4
    for (int probe = 0; probe < Probes; ++probe) {
      Shares shares[Measure::kCounts];
#pragma GCC unroll 5
      for (int i = 0; i < Measure::kCounts; ++i) {
        shares[i] = share * __builtin_convertvector(Vec<std::int32_t>(totals[probe][i]), Shares);
      }
      least[probe] = min(least[probe], Measure::distance(shares, distance.weights));
    }
  }
}

template <class Measure>
void compare_by(const Distance& distance, const Tile& tile) {
  constexpr int kProbes = Measure::kCounts * 8 <= kVectorRegisters ? 4 : 2;
  const int words = distance.shape.words, probes = int(tile.probes.count);
  Words* references = reinterpret_cast<Words*>(tile.scratch);
  Words* shifted = references + words;
  std::uint32_t* overlap = tile.scratch + 2 * words * kWordLanes;
  std::uint32_t* masked = overlap + words;

  for (int first = 0; first < int(tile.references.count); first += kWordLanes) {
    const int lanes = min(kWordLanes, int(tile.references.count) - first);
    interleave_codes(tile.references.words + first * words, lanes, words, references);
    Shares least[kTileProbes];
    for (int probe = 0; probe < probes; ++probe) least[probe] = splat(1e30f);
    for (int dx = -distance.shift; dx <= distance.shift; ++dx) {
      shift_columns(distance.shape, references, dx, shifted, overlap);
      for (int probe = 0, some; probe < probes; probe += some) {
        some = probes - probe < kProbes ? 1 : kProbes;
        for (int i = 0; i < some; ++i) {
          const std::uint32_t* own = tile.probes.words + (probe + i) * words;
          for (int word = 0; word < words; word += kWordLanes) {
            store(masked + i * words + word, load(own + word) & load(overlap + word));
          }
        }
        const auto search = some == 1 ? shift_rows<Measure, 1> : shift_rows<Measure, kProbes>;
        search(distance, masked, shifted, distance.shape.rows - max(dx, -dx), least + probe);
      }
    }
    for (int probe = 0; probe < probes; ++probe) {
      const Shares scores = 1 - least[probe];
      __builtin_memcpy(tile.scores + probe * tile.stride + first, &scores, lanes * sizeof(float));
    }
  }
}

void compare(const Distance& distance, const Tile& tile) {
  constexpr void (*kByMeasure[])(const Distance&, const Tile&) = {
      compare_by<Hamming<1>>, compare_by<Hamming<3>>, compare_by<Angle>, compare_by<Sided>,
      compare_by<TwoAngles>,  compare_by<Fragile>,    compare_by<Area>};
  kByMeasure[int(distance.measure)](distance, tile);
}

}  // namespace

const codes::DistanceKernels code_distance_kernels = {compare};

}  // namespace palmcore::PALMCORE_ISA
