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

// How the words of one phase get column x + dx at x: those of phase `source`, >> right << left.
struct Move {
  int source, right, left;
};

Move move_for(int phases, int phase, int dx) {
  const int column = phase + dx + kWordBits * phases, step = column / phases - kWordBits;
  return {column % phases, max(step, 0), max(-step, 0)};
}

// `overlap` gets the bits that the shifted references still cover.
void shift_columns(const Shape shape, const Words* references, int dx, Words* shifted,
                   std::uint32_t* overlap) {
  for (int phase = 0; phase < shape.phases; ++phase) {
    const Move move = move_for(shape.phases, phase, dx);
    for (int plane = 0; plane < shape.planes; ++plane) {
      const int from = move.source * shape.planes + plane, to = phase * shape.planes + plane;
      for (int row = 0; row < shape.words; row += shape.phases * shape.planes) {
        shifted[row + to] = references[row + from] >> move.right << move.left;
        overlap[row + to] = ~0u >> move.right << move.left;
      }
    }
  }
}

// The same for one reference, with a shift in each lane.
void spread_shifts(const Shape shape, const std::uint32_t* reference, Vec<std::int32_t> dx,
                   Words* shifted, Words* overlap) {
  for (int phase = 0; phase < shape.phases; ++phase) {
    Words source, right, left;
    for (int lane = 0; lane < kWordLanes; ++lane) {
      const Move move = move_for(shape.phases, phase, dx[lane]);
      source[lane] = move.source, right[lane] = move.right, left[lane] = move.left;
    }
    for (int row = 0; row < shape.words; row += shape.phases * shape.planes) {
      for (int plane = 0; plane < shape.planes; ++plane) {
        Words words = splat(reference[row + plane]);
        for (int other = 1; other < shape.phases; ++other) {
          const Words candidate = splat(reference[row + other * shape.planes + plane]);
          words = source == std::uint32_t(other) ? candidate : words;
        }
        shifted[row + phase * shape.planes + plane] = words >> right << left;
        overlap[row + phase * shape.planes + plane] = ~Words{} >> right << left;
      }
    }
  }
}

// Lowers least[probe][vector] to the distance at each shift of the rows.
template <class Measure, class Counter, class Columns>
void shift_rows(const Distance& distance, const Counter& counter, Columns columns,
                Shares (*least)[Counter::kVectors]) {
  const Shape shape = distance.shape;
  const int groups = shape.planes / Measure::kPlanes, row_items = shape.phases * groups;
  for (int dy = -distance.shift; dy <= distance.shift; ++dy) {
    const int rows = shape.rows - max(dy, -dy);
    typename Counter::Totals totals = {};
    counter.add(max(-dy, 0) * row_items, max(dy, 0) * row_items, rows * row_items, totals);
    const Columns share = 1.0f / (columns * float(rows * groups));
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
        shift_rows<Measure>(distance, counter, float(distance.shape.rows - max(dx, -dx)),
                            least + row);
      }
    }
    for (int row = 0; row < rows; ++row) {
      for (Shares& each : least[row]) each = 1 - each;
      __builtin_memcpy(tile.scores + row * tile.stride + first, least[row], cols * sizeof(float));
    }
  }
}

template <class Measure>
float compare_pair(const Distance& distance, const std::uint32_t* probe,
                   const std::uint32_t* reference, std::uint32_t* scratch) {
  Words* shifted = reinterpret_cast<Words*>(scratch);
  Words* overlap = shifted + distance.shape.words;
  Shares least[1][1] = {{splat(1e30f)}};
  for (int first = -distance.shift; first <= distance.shift; first += kWordLanes) {
    Vec<std::int32_t> dx;
    for (int lane = 0; lane < kWordLanes; ++lane) dx[lane] = min(first + lane, distance.shift);
    spread_shifts(distance.shape, reference, dx, shifted, overlap);
    const Shares columns = __builtin_convertvector(distance.shape.rows - max(dx, -dx), Shares);
    shift_rows<Measure>(distance, PairCounter<Measure>{probe, shifted, overlap}, columns, least);
  }
  return 1 - reduce<float>(least[0][0], [](auto a, auto b) { return min(a, b); });
}

template <class Measure>
void compare_by(const Distance& distance, const Tile& tile) {
  if (tile.probes.count == 1 && tile.references.count == 1) {
    *tile.scores =
        compare_pair<Measure>(distance, tile.probes.words, tile.references.words, tile.scratch);
    return;
  }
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
