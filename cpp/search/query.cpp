#include "search/query.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

namespace palmcore {
namespace {

// Quadrants shift by whole coarse cells, up to 16 pixels each way, less the four corners.
constexpr int kMostShift = 4;
static_assert(2 * (2 * kMostShift + 1) + 3 <= kRecent);

struct Shift {
  int y, x;
};

constexpr auto kAllShifts = [] {
  std::array<Shift, kShifts> shifts;  // This fails to compile unless it is filled exactly.
  int size = 0;
  for (int y = -kMostShift; y <= kMostShift; ++y) {
    for (int x = -kMostShift; x <= kMostShift; ++x) {
      if (std::max(x, -x) + std::max(y, -y) < 2 * kMostShift) shifts[size++] = {y, x};
    }
  }
  return shifts;
}();

// The windows that lack at most one shift, around the centres that `wanted` accepts.
std::vector<Window> make_windows(bool (*wanted)(Shift)) {
  std::vector<Window> windows;
  for (const Shift centre : kAllShifts) {
    Window window{};
    int size = 0;
    for (int i = 0; i < kShifts; ++i) {
      if (std::abs(kAllShifts[i].y - centre.y) <= 1 && std::abs(kAllShifts[i].x - centre.x) <= 1) {
        window.shifts[size++] = std::uint8_t(i);
      }
    }
    std::fill(window.shifts + size, std::end(window.shifts), window.shifts[size - 1]);
    if (size >= kWindowShifts - 1 && wanted(centre)) windows.push_back(window);
  }
  std::ranges::stable_sort(windows, {},
                           [](const Window& w) { return w.shifts[kWindowShifts - 1]; });
  return windows;
}

const std::vector<Window> all_windows = make_windows([](Shift) { return true; });
const std::vector<Window> sparse_windows = make_windows([](Shift centre) {
  return (centre.y % 2 && centre.x % 2) || (centre.y == 0 && centre.x == 0);
});

// The features as small levels, in a neutral border.
class Levels {
 public:
  static constexpr int kCount = 128, kSide = kCoarseSide + 2 * kMostShift;

  explicit Levels(const std::uint8_t* packed_code) {
    constexpr int kNeutral = kCount / 2, kStep = 96;
    Features features;
    extract_features(packed_code, features);
    levels_.fill(kNeutral);
    for (int k = 0; k < kOrientations; ++k) {
      for (int y = 0; y < kCoarseSide; ++y) {
        std::uint8_t* row = &levels_[place({k, y + kMostShift, kMostShift})];
        for (int x = 0; x < kCoarseSide; ++x) {
          row[x] =
              std::uint8_t(std::clamp(kNeutral + features.values[k][y][x] / kStep, 0, kCount - 1));
        }
      }
    }
  }

  static int place(Site site) { return (site.orientation * kSide + site.y) * kSide + site.x; }

  // Index this by `place`.
  const std::uint8_t* shifted(Shift shift) const {
    return &levels_[place({0, shift.y + kMostShift, shift.x + kMostShift})];
  }

 private:
  std::array<std::uint8_t, kOrientations * kSide * kSide> levels_;
};

using Ranking = std::array<std::uint16_t, kQuadrantBits>;

// Orders a quadrant's planes from the lowest level to the highest, by counting.
Ranking rank(const std::uint8_t* levels, const int* places, int first_bit) {
  std::uint8_t found[kQuadrantBits];
  std::uint16_t starts[Levels::kCount + 1] = {};
  for (int i = 0; i < kQuadrantBits; ++i) ++starts[(found[i] = levels[places[i]]) + 1];
  for (int level = 0; level < Levels::kCount; ++level) starts[level + 1] += starts[level];
  Ranking ranking;
  for (int i = 0; i < kQuadrantBits; ++i) {
    ranking[starts[found[i]]++] = std::uint16_t((first_bit + i) * kPlaneBytes / kOffsetUnit);
  }
  return ranking;
}

// Each run starts again from the extremes, so a stronger feature is counted more often.
template <int... Runs, int Digits>
void pick(const Ranking& ranking, Picks<Digits>& picks) {
  static_assert((Runs + ...) == Picks<Digits>::kCount);
  std::uint16_t *low = picks.low, *high = picks.high;
  ((low = std::copy_n(ranking.begin(), Runs, low)), ...);
  ((high = std::copy_n(ranking.end() - Runs, Runs, high)), ...);
}

}  // namespace

Queries::Queries(const std::uint8_t* packed_code) {
  const Levels levels(packed_code);
  for (int quadrant = 0; quadrant < kQuadrants; ++quadrant) {
    const int first_bit = quadrant * kQuadrantBits;
    int places[kQuadrantBits];
    std::transform(&sketch_sites()[first_bit], &sketch_sites()[first_bit] + kQuadrantBits, places,
                   Levels::place);
    for (int shift = 0; shift < kShifts; ++shift) {
      const Ranking ranking = rank(levels.shifted(kAllShifts[shift]), places, first_bit);
      pick<Picks<kQuick>::kCount>(ranking, quick.picks[quadrant][shift]);
      pick<90, 37>(ranking, thorough.picks[quadrant][shift]);
    }
  }
  quick.windows = sparse_windows.data();
  quick.window_count = int(sparse_windows.size());
  thorough.windows = all_windows.data();
  thorough.window_count = int(all_windows.size());
}

}  // namespace palmcore
