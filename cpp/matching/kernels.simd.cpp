#include "matching/kernels.hpp"

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Shorts = Vec<std::int16_t>;
using Words = Vec<std::uint16_t>;

// One row of an AgreementTable, looked up for a vector of fixed cells at once.
#if defined(__AVX512VBMI__)
PALMCORE_INLINE Bytes to_indices(Bytes cells) { return cells; }

struct Lookup {
  static constexpr int kRowBytes = sizeof AgreementTable::whole[0];
  Bytes row;
  PALMCORE_INLINE Lookup(const AgreementTable& table, std::size_t offset)
      : row(load(reinterpret_cast<const std::uint8_t*>(table.whole) + offset)) {}
  PALMCORE_INLINE Bytes operator()(Bytes indices) const {
    return Bytes(_mm512_maskz_permutexvar_epi8(~0ull, __m512i(indices), __m512i(row)));
  }
};
#else
// Without a 64-entry shuffle, each half of a byte holds three signs. The top bit marks a masked
// cell, for which a shuffle gives zero.
PALMCORE_INLINE Bytes to_indices(Bytes cells) {
  return cells == kMasked ? splat<std::uint8_t>(128) : cells + (cells & 0b111000);
}

PALMCORE_INLINE Bytes shuffle(const std::uint8_t* table, Bytes indices) {
#if !defined(__x86_64__)
  indices &= 0x8f;
#endif
  return look_up(repeated(table), indices);
}

struct Lookup {
  static constexpr int kRowBytes = sizeof AgreementTable::halves[0];
  const std::uint8_t* halves;
  PALMCORE_INLINE Lookup(const AgreementTable& table, std::size_t offset)
      : halves(reinterpret_cast<const std::uint8_t*>(table.halves) + offset) {}
  // A shuffle ignores bits 4 to 6, and bit 3 is clear, so what crosses between bytes does no harm.
  PALMCORE_INLINE Bytes operator()(Bytes indices) const {
    return shuffle(halves, indices) + shuffle(halves + 16, Bytes(Words(indices) >> 4));
  }
};
#endif

// Makes the compiler finish a sum here. It would otherwise put off the additions of an unrolled
// loop, and spill their terms.
template <class V>
PALMCORE_INLINE void settle(V& sum) {
  sum = opaque(sum);
}

// The same for an address, which is then not worked out again by each load.
PALMCORE_INLINE void settle(const std::uint8_t*& address) { __asm__("" : "+r"(address)); }

int unpack_and_count(const std::uint8_t* bytes, Code& code) {
  unpack(bytes, code);
  Bytes masked[2] = {};
  for (int i = 0; i < kFineCells / 2; i += kVectorBytes) {
    for (int half = 0; half < 2; ++half)
      masked[half] -= Bytes(load(code.cells + half * kFineCells / 2 + i) == kMasked);
  }
  const auto widened = [](Bytes counts) { return (Words(counts) & 255) + (Words(counts) >> 8); };
  return kFineCells - sum_lanes<std::uint16_t>(widened(masked[0]) + widened(masked[1]));
}

void fix_fine(const Code& code, FixedCode& fixed) {
  constexpr int kSide = FixedCode::kFineRows;
  // A word holds 8 cells of a row, so a window at any x is two neighbouring words, shifted.
  alignas(64) std::uint64_t words[kSide / 8 + 1][kSide];
  __builtin_memset(words, to_indices(splat(kMasked))[0], sizeof words);
  for (int y = 0; y < kFineSide; ++y) {
    std::uint8_t row[kFineSide];
    for (int x = 0; x < kFineSide; x += kVectorBytes)
      store(row + x, to_indices(load(code.cells + y * kFineSide + x)));
    for (int i = 0; i < kFineSide / 8; ++i)
      __builtin_memcpy(&words[i + 1][y + kWindow], row + 8 * i, 8);
  }
  for (int x = 0; x < FixedCode::kFineColumns; ++x) {
    for (int y = 0; y < kSide; y += kLanes<std::uint64_t>) {
      store(fixed.fine[x][y], load(words[x / 8] + y) >> (x % 8 * 8) | load(words[x / 8 + 1] + y)
                                                                          << 1 << (63 - x % 8 * 8));
    }
  }
}

constexpr int kPairedCells = FixedCode::kPairedRows * kCoarseSide;

void fix_coarse(const Code& code, FixedCode& fixed) {
  constexpr int kSize = sizeof fixed.shared_signs[0];
  alignas(64) std::uint8_t cells[kSize + kPairedCells];
  __builtin_memset(cells, kMasked, sizeof cells);
  __builtin_memcpy(cells + FixedCode::kCoarseBorder * kCoarseSide, code.cells + kFineCells,
                   kCoarseCells);
  // What is shared of the low three signs, and of the high three, for each value that they take.
  alignas(64) std::uint8_t halves[2][8][kSize];
  for (int i = 0; i < kSize; i += kVectorBytes) {
    const auto paired = [&](auto test) {
      return (Bytes(test(load(cells + i))) & 1) |
             (Bytes(test(load(cells + i + kPairedCells))) & 16);
    };
    const Bytes shown = paired([](Bytes cell) { return cell != kMasked; });
    for (int half = 0; half < 2; ++half) {
      Bytes set[3];
      for (int k = 0; k < 3; ++k) {
        const auto sign = splat(std::uint8_t(1 << (3 * half + k)));
        set[k] = shown & paired([sign](Bytes cell) { return (cell & sign) != 0; });
      }
      for (int value = 0; value < 8; ++value) {
        Bytes shared = half ? (shown ^ 17) * 3 : Bytes{};
        for (int k = 0; k < 3; ++k) shared += value >> k & 1 ? set[k] : set[k] ^ shown;
        store(halves[half][value] + i, shared);
      }
    }
  }
  for (int value = 0; value < kCellValues; ++value) {
    auto* shared = reinterpret_cast<std::uint8_t*>(fixed.shared_signs[value]);
    for (int i = 0; i < kSize; i += kVectorBytes)
      store(shared + i, load(halves[0][value % 8] + i) + load(halves[1][value / 8] + i));
  }
  __builtin_memset(fixed.shared_signs[kMasked], 3 * 17, kSize);
}

void fix(const Code& code, FixedCode& fixed) { fix_fine(code, fixed), fix_coarse(code, fixed); }

// A block is read at every second cell, like the black squares of a chessboard.
constexpr int kBlockCells = 32;

// Where in FixedCode::shared_signs the two cells that are read of every four have their tables,
// moved by their places in their block.
struct alignas(64) CellTables {
  static constexpr int kRow = kCoarseSide / 4;
  std::uint32_t starts[2][kCoarseCells / 4];

  explicit CellTables(const Code& moving) {
    constexpr std::uint32_t kTable = sizeof FixedCode::shared_signs[0];
    using Fours = Vec<std::uint32_t>;
    Fours index;
    for (int i = 0; i < kLanes<std::uint32_t>; ++i) index[i] = i;
    for (int i = 0; i < kCoarseCells / 4; i += kLanes<std::uint32_t>) {
      const Fours y = (index + i) / kRow, place = y % 8 * kCoarseSide + y % 2 + (index & 1) * 4;
      const Fours cells = Fours(load(moving.cells + kFineCells + 4 * i)) >> y % 2 * 8;
      store(starts[0] + i, (cells & 255) * kTable + place);
      store(starts[1] + i, (cells >> 16 & 255) * kTable + place + 2);
    }
  }
};

// Writes a block's levels at the 2 * kPairedCells places from the row `top` on.
PALMCORE_INLINE void correlate_rows(const FixedCode& fixed, const CellTables& tables, int block,
                                    int top, std::uint8_t* levels) {
  constexpr int kVectors = kVectorBytes < 64 ? 4 : 2;
  const std::size_t corner = block / 4 * 8 * CellTables::kRow + block % 4 * 2;
  for (int first = 0; first < kPairedCells; first += kVectors * kVectorBytes) {
    const auto* shared_signs = reinterpret_cast<const std::uint8_t*>(fixed.shared_signs) +
                               (top + FixedCode::kCoarseBorder) * kCoarseSide + first;
    // Two counts fit in four bits. Beyond that they spill into their neighbours, and the same sums
    // shifted by four bits tell how much.
    Bytes lows[kVectors] = {}, highs[kVectors] = {};
#pragma GCC unroll 16
    for (int pair = 0; pair < kBlockCells / 2; ++pair) {
      const std::size_t at = corner + pair / 2 * CellTables::kRow + pair % 2;
      const std::uint8_t *a = shared_signs + tables.starts[0][at],
                         *b = shared_signs + tables.starts[1][at];
      settle(b);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        Bytes two = load(a + v * kVectorBytes);
        settle(two);
        two += load(b + v * kVectorBytes);
        lows[v] += two, highs[v] += Bytes(Words(two) >> 4);
        settle(lows[v]), settle(highs[v]);
      }
    }
    // Half of the signs are shared by chance, and four more make a level.
    const auto level = [](Bytes shared) {
      constexpr std::uint8_t kFloor = 3 * kBlockCells - 2 - 4 * BlockMaps::kNeutral;
      const Bytes above = min(max(shared, splat(kFloor)) - kFloor, splat<std::uint8_t>(63));
      return Bytes(Words(above) >> 2);  // store_row clears the bits that cross between bytes.
    };
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const Bytes low = lows[v] - Bytes(Words(highs[v]) << 4 & 0xf0f0);
      const Bytes high = highs[v] - Bytes(Words(low) >> 4 & 0x00f0);
      store(levels + first + v * kVectorBytes, level(low));
      store(levels + first + v * kVectorBytes + kPairedCells, level(high));
    }
  }
}

// A row of the coarse grid, or as much of it as a vector holds.
using RowPart = Vec<std::uint8_t, (kVectorBytes < kCoarseSide ? kVectorBytes : kCoarseSide)>;

PALMCORE_INLINE RowPart load_part(const std::uint8_t* from) {
  RowPart part;
  __builtin_memcpy(&part, from, sizeof part);
  return part;
}

// Rows run on into each other, so the last three places of one stand for those left of the next.
// Places where half of the block is off the grid stay neutral.
PALMCORE_INLINE void store_row(const std::uint8_t* levels, std::uint8_t* row) {
  for (int x = 0; x < kCoarseSide; x += sizeof(RowPart)) {
    RowPart places, neutral = RowPart{} + BlockMaps::kNeutral;
    for (unsigned i = 0; i < sizeof places; ++i) places[i] = std::uint8_t(x + i);
    const auto own = RowPart(places < kCoarseSide - 4), next = RowPart(places > kCoarseSide - 4);
    const RowPart part = load_part(levels + x);
    store(row + x, (part & (own & 15)) | (neutral & ~own));
    store(row + BlockMaps::kRowBytes - kCoarseSide + x, (part & (next & 15)) | (neutral & ~next));
  }
}

void correlate_blocks(const FixedCode& fixed, const Code& moving, BlockMaps& maps) {
  constexpr int kRows = 2 * FixedCode::kPairedRows;
  const CellTables tables(moving);
  // Places within reach where at least half of the block is on the grid. Taking the rows outermost
  // keeps their part of the tables in the first cache.
  for (int top = -4; top < kCoarseSide - 4; top += kRows) {
    const int first = max(top - kReach + 8, 0) / 8 * 4,
              end = min((top + kReach) / 8 * 4 + 4, kBlocks);
    for (int block = first; block < end; ++block) {
      alignas(64) std::uint8_t levels[kRows * kCoarseSide];
      correlate_rows(fixed, tables, block, top, levels);
      std::uint8_t* rows = maps.levels + BlockMaps::at(block, 0, top);
#pragma GCC unroll 8
      for (int y = 0; y < kRows; ++y)
        store_row(levels + y * kCoarseSide, rows + y * BlockMaps::kRowBytes);
    }
  }
}

template <int Reach>
int vote_within(const BlockMaps& maps, const BlockPlaces& places, std::uint8_t* sums) {
  RowPart best{};
#pragma GCC unroll 1
  for (int top = -Reach; top < Reach; top += Reach) {
#pragma GCC unroll 1
    for (int x = 0; x < kCoarseSide; x += sizeof best) {
      RowPart totals[Reach] = {};
#pragma GCC unroll 16
      for (int block = 0; block < kBlocks; ++block) {
        const std::uint8_t* levels = maps.levels + places.corners[block] +
                                     (top * BlockMaps::kRowBytes + x - kCoarseSide / 2);
        settle(levels);
#pragma GCC unroll 12
        for (int y = 0; y < Reach; ++y) {
          totals[y] += load_part(levels + y * BlockMaps::kRowBytes);
          settle(totals[y]);
        }
      }
#pragma GCC unroll 12
      for (int y = 0; y < Reach; ++y) {
        if (sums) store(sums + (kReach + top + y) * kCoarseSide + x, totals[y]);
        best = max(best, totals[y]);
      }
    }
  }
  return reduce<std::uint8_t, sizeof best>(best, [](auto a, auto b) { return max(a, b); });
}

int vote(const BlockMaps& maps, const BlockPlaces& places, std::uint8_t* sums) {
  return (places.turned ? vote_within<kTurnedReach> : vote_within<kReach>)(maps, places, sums);
}

// For a step back and forth along x, then y: the most that it may bring, which is nothing where it
// would leave the window.
struct alignas(64) Edges {
  std::int16_t limits[2][2][kFineShifts] = {};
  constexpr Edges() {
    for (int i = 0; i < kFineShifts; ++i) {
      for (int axis = 0; axis < 2; ++axis) {
        const int at = axis ? i / kWindow : i % kWindow;
        limits[axis][0][i] = at == 0 ? INT16_MIN : INT16_MAX;
        limits[axis][1][i] = at == kWindow - 1 ? INT16_MIN : INT16_MAX;
      }
    }
  }
};
constexpr Edges kEdges;

// Lets each map take a neighbour's value along one axis, for a penalty. Reads a row past both ends.
PALMCORE_INLINE void relax(const std::int16_t* maps, int count, int axis, std::int16_t penalty,
                           std::int16_t* out) {
  const int step = axis ? kWindow : 1;
  for (int first = 0; first < kFineShifts; first += kLanes<std::int16_t>) {
    const Shorts back = load(kEdges.limits[axis][0] + first),
                 forth = load(kEdges.limits[axis][1] + first);
#pragma GCC unroll 4
    for (int i = first; i < first + count * kFineShifts; i += kFineShifts) {
      const Shorts neighbour =
          max(min(load(maps + i - step), back), min(load(maps + i + step), forth));
      store(out + i, max(load(maps + i), neighbour - penalty));
    }
  }
}

void add_up_elastically(FineMaps& maps, std::int16_t penalty) {
  std::int16_t* const blocks = maps.values + FineMaps::kBlocksAt;
  std::int16_t* const quadrants = maps.values + FineMaps::kQuadrantsAt;
  std::int16_t* const along_x = maps.values + FineMaps::kScratchAt;
  std::int16_t* const relaxed = along_x + kBlocks * kFineShifts;
  const auto sum_of = [relaxed](int at, int right, int below) {
    const std::int16_t *top = relaxed + at, *bottom = top + below * kFineShifts;
    return load(top) + load(top + right * kFineShifts) + load(bottom) +
           load(bottom + right * kFineShifts);
  };

  relax(blocks, kBlocks, 0, penalty, along_x);
  relax(along_x, kBlocks, 1, penalty, relaxed);
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    for (int i = 0; i < kFineShifts; i += kLanes<std::int16_t>) {
      store(quadrants + quadrant * kFineShifts + i,
            sum_of((quadrant / 2 * 8 + quadrant % 2 * 2) * kFineShifts + i, 1, 4));
    }
  }
  for (int step = 0; step < 2; ++step) {
    relax(step ? relaxed : quadrants, 4, 0, penalty, along_x);
    relax(along_x, 4, 1, penalty, relaxed);
  }
  Shorts best = splat<std::int16_t>(INT16_MIN);
  for (int i = 0; i < kFineShifts; i += kLanes<std::int16_t>) {
    store(maps.values + FineMaps::kTotalAt + i, sum_of(i, 1, 2));
    best = max(best, sum_of(i, 1, 2));
  }
  maps.best = reduce<std::int16_t>(best, [](auto a, auto b) { return max(a, b); });
}

// Finds the window of each cell on one lattice, and returns how many lie on the fixed grid.
int place_windows(const Pose& pose, int first_x, int first_y, std::uint32_t* windows) {
  constexpr int kOrigin = (kFineSide / 2 + kWindow - kWindowOrigin) * Pose::kOne;
  constexpr std::int16_t kLast = FixedCode::kFineColumns - 1,
                         kFirstInside = kWindow - kWindowOrigin;
  using Ints = Vec<std::int32_t>;
  Ints overlap{};
  for (int first = 0; first < kFineSide / 2; first += kLanes<std::int32_t>) {
    Ints twice_x;
    for (int i = 0; i < kLanes<std::int32_t>; ++i) twice_x[i] = 4 * i;
    twice_x += 4 * first + 2 * first_x + 1 - kFineSide;
    const int twice_y = 2 * first_y + 1 - kFineSide;
    Ints x = ((twice_x * pose.xx + twice_y * pose.xy) >> 1) + pose.x + kOrigin;
    Ints y = ((twice_x * pose.yx + twice_y * pose.yy) >> 1) + pose.y + kOrigin;
    for (int row = 0; row < kFineSide / 2; ++row, x += 2 * pose.xy, y += 2 * pose.yy) {
      // The whole parts of x and y, side by side.
      const auto both = Shorts(Ints(Vec<std::uint32_t>(x) >> 16) | (y & -65536));
      const Shorts corner = min(max(both, Shorts{}), splat(kLast));
      overlap -= Ints((corner - kFirstInside) & -kFineSide) == 0;
      store(windows + row * kFineSide / 2 + first,
            multiply_add_pairs(Ints(corner), splat(FixedCode::kFineRows + 65536), Ints{}));
    }
  }
  return sum_lanes<std::int32_t>(overlap);
}

// Finds the row of the table for each cell on one lattice.
void find_rows(const Code& moving, int first_x, int first_y, std::uint16_t* rows) {
  for (int y = first_y; y < kFineSide; y += 2) {
    for (int x = 0; x < kFineSide; x += kVectorBytes, rows += kVectorBytes / 2) {
      const auto cells = Words(load(moving.cells + y * kFineSide + first_x + x));
      store(rows, (cells & 255) * Lookup::kRowBytes);
    }
  }
}

// Adds one lattice of a block's cells to its map. `rows` and `windows` point at the block's first.
PALMCORE_INLINE void correlate_block(const FixedCode& fixed, const std::uint16_t* rows,
                                     const std::uint32_t* windows, const AgreementTable& table,
                                     bool add, std::int16_t* map) {
  constexpr int kVectors = kFineShifts / kVectorBytes;
  const auto* cells = reinterpret_cast<const std::uint8_t*>(fixed.fine);
  // Bytes widen in place, as the even and the odd lanes; they are put in order once, at the end.
  Words pairs[kVectors] = {}, odds[kVectors] = {};
#pragma GCC unroll 1
  for (int x = 0; x < 8; x += 2) {
    Bytes sums[kVectors];
    for (Bytes& sum : sums) sum = splat<std::uint8_t>(128);
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      const int cell = i / 2 * (kFineSide / 2) + x + i % 2;
      const Lookup lookup(table, rows[cell]);
      const std::size_t window = windows[cell];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        Bytes indices = load(cells + window * kWindow + v * kVectorBytes);
        settle(indices);
        sums[v] += lookup(indices);
        settle(sums[v]);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) pairs[v] += Words(sums[v]), odds[v] += Words(sums[v]) >> 8;
  }
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v, map += kVectorBytes) {
    const Words even = pairs[v] - (odds[v] << 8) - 4 * 128, odd = odds[v] - 4 * 128;
    for (int i = 0; i < kLanes<std::int16_t>; ++i) {
      map[2 * i] = std::int16_t((map[2 * i] & -add) + even[i]);
      map[2 * i + 1] = std::int16_t((map[2 * i + 1] & -add) + odd[i]);
    }
  }
}

void correlate_fine(const FixedCode& fixed, const Code& moving, const AgreementTable& table,
                    const Pose& pose, int lattices, FineMaps& maps) {
  maps.overlap = 0;
  for (int lattice = 0; lattice < lattices; ++lattice) {
    alignas(64) std::uint32_t windows[kFineCells / 4];
    alignas(64) std::uint16_t rows[kFineCells / 4];
    const int first_x = lattice == 1 || lattice == 2, first_y = lattice % 2;
    maps.overlap += place_windows(pose, first_x, first_y, windows);
    find_rows(moving, first_x, first_y, rows);
    for (int x = 0; x < 4; ++x) {
      for (int y = 0; y < 4; ++y) {
        const int first = 8 * (y * kFineSide / 2 + x);
        correlate_block(fixed, rows + first, windows + first, table, lattice > 0,
                        maps.values + FineMaps::kBlocksAt + (4 * y + x) * kFineShifts);
      }
    }
  }
  add_up_elastically(maps, std::int16_t(kStepPenalty * lattices));
}

}  // namespace

const MatchKernels match_kernels = {unpack_and_count, fix, correlate_blocks, vote, correlate_fine};

}  // namespace palmcore::PALMCORE_ISA
