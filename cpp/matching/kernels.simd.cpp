#include "matching/kernels.hpp"

#include "base/simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Bytes = Vec<std::uint8_t>;
using Shorts = Vec<std::int16_t>;

// One row of an AgreementTable, looked up for a vector of fixed cells at once.
#if defined(__AVX512VBMI__)
constexpr int kPlanes = 1;

PALMCORE_INLINE std::uint8_t to_plane(std::uint8_t cell, int) { return cell; }

struct Lookup {
  Bytes row;
  PALMCORE_INLINE Lookup(const AgreementTable& table, int moving)
      : row(Bytes(load(table.whole[moving]))) {}
  PALMCORE_INLINE Bytes operator()(const std::uint8_t* cells, std::size_t) const {
    return Bytes(_mm512_maskz_permutexvar_epi8(~0ull, __m512i(load(cells)), __m512i(row)));
  }
};
#else
constexpr int kPlanes = 2;

// A shuffle gives zero for an index with its top bit set.
PALMCORE_INLINE std::uint8_t to_plane(std::uint8_t cell, int plane) {
  return cell == kMasked ? 128 : plane ? 8 + (cell >> 3) : cell & 7;
}

struct Lookup {
  Bytes row;
  PALMCORE_INLINE Lookup(const AgreementTable& table, int moving) {
    const std::int8_t* halves = table.halves[moving];
#if defined(__AVX512BW__)
    row = Bytes(_mm512_maskz_broadcast_i32x4(0xffff, *reinterpret_cast<const __m128i*>(halves)));
#elif defined(__AVX2__)
    row = Bytes(_mm256_broadcastsi128_si256(*reinterpret_cast<const __m128i*>(halves)));
#else
    row = Bytes(load(halves));
#endif
  }

  PALMCORE_INLINE Bytes shuffle(Bytes indices) const {
#if defined(__AVX512BW__)
    return Bytes(_mm512_shuffle_epi8(__m512i(row), __m512i(indices)));
#elif defined(__AVX2__)
    return Bytes(_mm256_shuffle_epi8(__m256i(row), __m256i(indices)));
#elif defined(__SSSE3__)
    return Bytes(_mm_shuffle_epi8(__m128i(row), __m128i(indices)));
#elif defined(__aarch64__)
    return Bytes(vqtbl1q_u8(uint8x16_t(row), uint8x16_t(indices)));
#else
    Bytes found{};
    for (int i = 0; i < kVectorBytes; ++i) found[i] = indices[i] < 16 ? row[indices[i]] : 0;
    return found;
#endif
  }

  PALMCORE_INLINE Bytes operator()(const std::uint8_t* cells, std::size_t plane_bytes) const {
    return shuffle(load(cells)) + shuffle(load(cells + plane_bytes));
  }
};
#endif

int unpack_and_count(const std::uint8_t* bytes, Code& code) {
  unpack(bytes, code);
  std::uint16_t count = 0;
  for (int i = 0; i < kFineCells; ++i) count += code.cells[i] != kMasked;
  return count;
}

void fix(const Code& code, FixedCode& fixed) {
  constexpr int kSide = FixedCode::kFineRows, kCoarseBytes = sizeof fixed.coarse[0][0][0];
  for (int plane = 0; plane < kPlanes; ++plane) {
    // A word holds 8 cells of a row, so a window at any x is two neighbouring words, shifted.
    alignas(64) std::uint64_t words[kSide / 8 + 1][kSide];
    __builtin_memset(words, to_plane(kMasked, plane), sizeof words);
    for (int y = 0; y < kFineSide; ++y) {
      std::uint8_t row[kFineSide];
      for (int x = 0; x < kFineSide; ++x) row[x] = to_plane(code.cells[y * kFineSide + x], plane);
      for (int i = 0; i < kFineSide / 8; ++i)
        __builtin_memcpy(&words[i + 1][y + kWindow], row + 8 * i, 8);
    }
    for (int x = 0; x < FixedCode::kFineColumns; ++x) {
      for (int y = 0; y < kSide; y += kLanes<std::uint64_t>) {
        store(fixed.fine[plane][x][y], load(words[x / 8] + y) >> (x % 8 * 8) |
                                           load(words[x / 8 + 1] + y) << 1 << (63 - x % 8 * 8));
      }
    }

    std::uint8_t coarse[kCoarseBytes + 2 * kCoarseSide];
    __builtin_memset(coarse, to_plane(kMasked, plane), sizeof coarse);
    for (int i = 0; i < kCoarseCells; ++i) {
      coarse[FixedCode::kCoarseBorder * kCoarseSide + i] =
          to_plane(code.cells[kFineCells + i], plane);
    }
    for (int y = 0; y < 2; ++y) {
      for (int x = 0; x < 8; ++x) {
        __builtin_memcpy(fixed.coarse[plane][y][x], coarse + y * kCoarseSide + x, kCoarseBytes);
      }
    }
  }
}

// Correlates one block for `Rows` rows of places from `top` on. Rows are as wide as the grid, so a
// block near the right edge wraps into the next row; vote() ignores those that wrap far.
template <int Rows>
PALMCORE_INLINE void correlate_rows(const FixedCode& fixed, const std::uint8_t* block,
                                    const AgreementTable& table, int top, std::uint8_t* levels) {
  constexpr int kVectors = Rows * kCoarseSide / kVectorBytes;
  Bytes sums[2][kVectors];
#pragma GCC unroll 2
  for (int lattice = 0; lattice < 2; ++lattice) {
    for (Bytes& sum : sums[lattice]) sum = splat<std::uint8_t>(128);
#pragma GCC unroll 1
    for (int x = lattice; x < 8; x += 2) {
      const std::uint8_t* cells = fixed.coarse[0][lattice][x][top + FixedCode::kCoarseBorder];
#pragma GCC unroll 4
      for (int y = 0; y < 8; y += 2) {
        const Lookup lookup(table, block[(y + lattice) * kCoarseSide + x]);
#pragma GCC unroll 16
        for (int v = 0; v < kVectors; ++v) {
          sums[lattice][v] +=
              lookup(cells + y * kCoarseSide + v * kVectorBytes, sizeof fixed.coarse[0]);
        }
      }
    }
  }
#pragma GCC unroll 16
  for (int v = 0; v < kVectors; ++v) {
    const Bytes mean = (sums[0][v] & sums[1][v]) + ((sums[0][v] ^ sums[1][v]) >> 1);
    constexpr std::uint8_t kFloor = 128 - 2 - 4 * BlockMaps::kNeutral;
    store(levels + v * kVectorBytes,
          min((max(mean, splat(kFloor)) - kFloor) >> 2, splat<std::uint8_t>(15)));
  }
}

void correlate_blocks(const FixedCode& fixed, const Code& moving, const AgreementTable& table,
                      BlockMaps& maps) {
  constexpr int kRows = kVectorBytes / 8;
  for (int block = 0; block < kBlocks; ++block) {
    const int x = block % 4 * 8, y = block / 4 * 8;
    // Places within reach where at least half of the block is on the grid.
    const int end = min(y + kReach, kCoarseSide - 4);
    for (int top = max(y - kReach, -4); top < end; top += kRows) {
      correlate_rows<kRows>(fixed, moving.cells + kFineCells + y * kCoarseSide + x, table, top,
                            maps.levels[block][top + BlockMaps::kBorder]);
    }
  }
}

// on_grid[x][lane]: all ones where a block at x, moved by that lane's shift, is mostly on the grid.
struct alignas(64) OnGrid {
  static constexpr int kPlaces = kCoarseSide + 2 * kMostDrift;
  std::uint8_t lanes[kPlaces][2 * kCoarseSide] = {};
  constexpr OnGrid() {
    for (int x = 0; x < kPlaces; ++x) {
      for (int lane = 0; lane < 2 * kCoarseSide; ++lane) {
        const int place = x - kMostDrift + lane % kCoarseSide - kCoarseSide / 2;
        lanes[x][lane] = place >= -3 && place <= kCoarseSide - 5 ? 255 : 0;
      }
    }
  }
};
constexpr OnGrid kOnGrid;

template <int Reach>
int vote_within(const BlockMaps& maps, const BlockPlaces& places, std::uint8_t* sums) {
  constexpr int kVectors = Reach, kSkipped = (kReach - Reach) * kCoarseSide;
  Bytes best{};
  for (int first = kSkipped; first < kCoarseShifts - kSkipped; first += kVectors * kVectorBytes) {
    Bytes totals[kVectors] = {}, neutral[2] = {};
    for (int block = 0; block < kBlocks; ++block) {
      const int corner = (places.y[block] + BlockMaps::kBorder - kReach) * kCoarseSide +
                         places.x[block] - kCoarseSide / 2;
      const std::uint8_t* levels =
          reinterpret_cast<const std::uint8_t*>(maps.levels[block]) + corner + first;
      const std::uint8_t* lanes = kOnGrid.lanes[places.x[block] + kMostDrift];
      const Bytes on_grid[2] = {load(lanes), load(lanes + kVectorBytes % kCoarseSide)};
#pragma GCC unroll 12
      for (int v = 0; v < kVectors; ++v)
        totals[v] += load(levels + v * kVectorBytes) & on_grid[v % 2];
      for (int i = 0; i < 2; ++i) neutral[i] += ~on_grid[i] & splat(BlockMaps::kNeutral);
    }
#pragma GCC unroll 12
    for (int v = 0; v < kVectors; ++v) {
      store(sums + first + v * kVectorBytes, totals[v] + neutral[v % 2]);
      best = max(best, totals[v] + neutral[v % 2]);
    }
  }
  return reduce<std::uint8_t>(best, [](auto a, auto b) { return max(a, b); });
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
    for (int i = first; i < count * kFineShifts; i += kFineShifts) {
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
int place_windows(const Pose& pose, int first_x, int first_y,
                  std::uint16_t (*windows)[kFineSide / 2]) {
  constexpr int kOrigin = (kFineSide / 2 + kWindow - kWindowOrigin) * Pose::kOne;
  constexpr int kLast = FixedCode::kFineColumns - 1, kFirstInside = kWindow - kWindowOrigin;
  using Narrow = Vec<std::uint16_t, kVectorBytes / 2>;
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
      const Ints left = min(max(x >> 16, Ints{}), splat(kLast));
      const Ints top = min(max(y >> 16, Ints{}), splat(kLast));
      overlap -= Vec<std::uint32_t>((left - kFirstInside) | (top - kFirstInside)) < kFineSide;
      store(windows[row] + first,
            __builtin_convertvector(left * FixedCode::kFineRows + top, Narrow));
    }
  }
  return sum_lanes<std::int32_t>(overlap);
}

// Adds one lattice of a block's cells to its map. `own` and `windows` point at the block's first.
PALMCORE_INLINE void correlate_block(const FixedCode& fixed, const std::uint8_t* own,
                                     const std::uint16_t* windows, const AgreementTable& table,
                                     bool add, std::int16_t* map) {
  constexpr int kVectors = kFineShifts / kVectorBytes;
  const auto* cells = reinterpret_cast<const std::uint8_t*>(fixed.fine);
  // Bytes widen in place, as the even and the odd lanes; they are put in order once, at the end.
  Shorts evens[kVectors] = {}, odds[kVectors] = {};
  for (int x = 0; x < 8; x += 2) {
    Bytes sums[2][kVectors] = {};
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      const Lookup lookup(table, own[i / 2 * 2 * kFineSide + (x + i % 2) * 2]);
      const std::size_t window = windows[i / 2 * (kFineSide / 2) + x + i % 2];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        sums[i % 2][v] += lookup(cells + window * kWindow + v * kVectorBytes, sizeof fixed.fine[0]);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const auto pairs = Vec<std::uint16_t>(sums[0][v] + sums[1][v]);
      evens[v] += Shorts(pairs << 8) >> 8;
      odds[v] += Shorts(pairs) >> 8;
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v, map += kVectorBytes) {
    for (int i = 0; i < kLanes<std::int16_t>; ++i) {
      map[2 * i] = std::int16_t((map[2 * i] & -add) + evens[v][i]);
      map[2 * i + 1] = std::int16_t((map[2 * i + 1] & -add) + odds[v][i]);
    }
  }
}

void correlate_fine(const FixedCode& fixed, const Code& moving, const AgreementTable& table,
                    const Pose& pose, int lattices, FineMaps& maps) {
  maps.overlap = 0;
  for (int lattice = 0; lattice < lattices; ++lattice) {
    alignas(64) std::uint16_t windows[kFineSide / 2][kFineSide / 2];
    const int first_x = lattice == 1 || lattice == 2, first_y = lattice % 2;
    maps.overlap += place_windows(pose, first_x, first_y, windows);
    for (int x = 0; x < 4; ++x) {
      for (int y = 0; y < 4; ++y) {
        correlate_block(fixed, moving.cells + (16 * y + first_y) * kFineSide + 16 * x + first_x,
                        reinterpret_cast<std::uint16_t*>(windows) + 8 * (y * kFineSide / 2 + x),
                        table, lattice > 0,
                        maps.values + FineMaps::kBlocksAt + (4 * y + x) * kFineShifts);
      }
    }
  }
  add_up_elastically(maps, std::int16_t(kStepPenalty * lattices));
}

}  // namespace

const MatchKernels match_kernels = {unpack_and_count, fix, correlate_blocks, vote, correlate_fine};

}  // namespace palmcore::PALMCORE_ISA
