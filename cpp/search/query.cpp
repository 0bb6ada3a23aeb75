#include "search/query.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "base/buffer.hpp"

namespace palmcore {
namespace {

constexpr int kFeaturesPerLevel = 64;
// A bit that every sketch had would cost the probe half this many levels.
constexpr int kSurpriseLevels = 60;
// As if so many more sketches were split evenly, because a few tell little.
constexpr int kEvenSketches = 128;

// Mixes each feature with the mean around it. The result is about as large as the feature was.
Features focused(const Features& features, Focus focus) {
  if (focus == Focus::plain) return features;
  const std::int16_t own = focus == Focus::sharp ? 128 : 20,
                     others = focus == Focus::sharp ? -112 : 58;
  Features result;
  for (int k = 0; k < kOrientations; ++k) {
    // In sixteenths, so that the sum of the weights below fits.
    std::int16_t padded[kCoarseSide + 2][kCoarseSide + 2] = {};
    for (int y = 0; y < kCoarseSide; ++y) {
      for (int x = 0; x < kCoarseSide; ++x)
        padded[y + 1][x + 1] = std::int16_t(features.values[k][y][x] >> 4);
    }
    for (int y = 0; y < kCoarseSide; ++y) {
      for (int x = 0; x < kCoarseSide; ++x) {
        const auto row = [x](const std::int16_t* at) { return at[x] + 2 * at[x + 1] + at[x + 2]; };
        const auto around =
            std::int16_t(row(padded[y]) + 2 * row(padded[y + 1]) + row(padded[y + 2]));
        const int mixed = (own * features.values[k][y][x] + others * around) >> 6;
        result.values[k][y][x] = std::int16_t(std::clamp(mixed, -INT16_MAX, INT16_MAX));
      }
    }
  }
  return result;
}

// The crop's rim is the first to be lost or bent, so features there count up to a quarter less.
constexpr int kFullTrust = 64;
constexpr auto kTrust = [] {
  std::array<std::array<std::int16_t, kCoarseSide>, kCoarseSide> trust{};
  const auto squared = [](int at) {
    return (2 * at + 1 - kCoarseSide) * (2 * at + 1 - kCoarseSide);
  };
  for (int y = 0; y < kCoarseSide; ++y) {
    for (int x = 0; x < kCoarseSide; ++x) {
      const int out = std::max(squared(x), squared(y));
      trust[y][x] = std::int16_t(kFullTrust - kFullTrust / 4 * out * out / squared(0) / squared(0));
    }
  }
  return trust;
}();

// The features of each coarse cell side by side, in a border of zeros.
struct Cells {
  static constexpr int kSide = kCoarseSide + 3, kPadded = 8;

  // A turn moves each stroke part of the way to the next orientation.
  Cells(const Features& features, int degrees) {
    constexpr int kApart = 180 / kOrientations, kParts = 32;
    const int whole = (degrees + 180) / kApart;
    const auto moves = std::int16_t((degrees + 180) % kApart * kParts / kApart);
    const auto stays = std::int16_t(kParts - moves);
    for (int k = 0; k < kOrientations; ++k) {
      const auto &from = features.values[(k + whole) % kOrientations],
                 &to = features.values[(k + whole + 1) % kOrientations];
      for (int y = 0; y < kCoarseSide; ++y) {
        std::int16_t row[kCoarseSide];
        for (int x = 0; x < kCoarseSide; ++x) {
          const auto mixed = std::int16_t((stays * from[y][x] + moves * to[y][x]) / kParts);
          const auto level = std::int16_t(mixed * kTrust[y][x] / (kFullTrust * kFeaturesPerLevel));
          row[x] = std::clamp<std::int16_t>(level, -Levels::kMost, Levels::kMost);
        }
        for (int x = 0; x < kCoarseSide; ++x) levels[y + 1][x + 1][k] = row[x];
      }
    }
  }

  std::int16_t levels[kSide][kSide][kPadded] = {};
};

}  // namespace

Levels::Levels(const Features& features, const View& view) {
  constexpr int kParts = 16;  // Of a cell. Two such weights take a level to the high byte.
  const Cells cells(focused(features, view.focus), view.degrees);
  // From half cells off the middle, times View::kOne, to parts of the padded cells.
  const auto padded = [](int offset) {
    const int parts = (offset * (kParts / 2) + View::kOne / 2) >> 10;
    return std::clamp(parts + (kCoarseSide + 1) * kParts / 2, 0, (kCoarseSide + 1) * kParts);
  };
  static_assert(View::kOne == 1 << 10);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const int across = 2 * x + 1 - kSide, down = 2 * y + 1 - kSide;
      const int u = padded(view.cos * across - view.sin * down),
                v = padded(view.sin * across + view.cos * down);
      const auto right = std::int16_t(u % kParts), left = std::int16_t(kParts - right);
      const auto lower = std::int16_t(v % kParts), upper = std::int16_t(kParts - lower);
      const auto *top = cells.levels[v / kParts] + u / kParts,
                 *bottom = cells.levels[v / kParts + 1] + u / kParts;
      std::int16_t mixed[Cells::kPadded];
#pragma GCC unroll 1  // Unrolled, it would not be vectorised.
      for (int k = 0; k < Cells::kPadded; ++k) {
        mixed[k] = std::int16_t((upper * (left * top[0][k] + right * top[1][k]) +
                                 lower * (left * bottom[0][k] + right * bottom[1][k])) &
                                -256);
      }
      for (int k = 0; k < kOrientations; ++k) values[(k * kSide + y) * kSide + x] = mixed[k];
    }
  }
  std::fill(std::end(values) - ShiftRun::kLongest, std::end(values), 0);
}

Surprise::Surprise(const int* set_bits, int count) {
  for (int plane = 0; plane < kSketchBits; ++plane) {
    const int levels =
        kSurpriseLevels * (count - 2 * set_bits[plane]) / (2 * (count + kEvenSketches));
    tags[plane] = std::int16_t(256 * std::clamp(levels, -kMost, +kMost) + plane % kQuadrantBits);
  }
}

std::size_t ranking_count(const View& view) {
  return round_up(view.shifts->all.size(), Ranking::kShifts) / Ranking::kShifts * kQuadrants;
}

void make_rankings(const Features& features, const View& view, const Surprise& surprise,
                   Ranking* rankings) {
  const Levels levels(features, view);
  int places[kSketchBits];
  std::ranges::transform(sketch_sites(), places, Levels::place);
  const std::vector<Shift>& shifts = view.shifts->all;
  for (std::size_t first = 0; first < shifts.size(); first += Ranking::kShifts) {
    ShiftRun runs[Ranking::kShifts];
    int run_count = 0;
    for (std::size_t at = first; at < std::min(first + Ranking::kShifts, shifts.size()); ++at) {
      if (at > first && shifts[at] == Shift{shifts[at - 1].y, shifts[at - 1].x + 1}) continue;
      runs[run_count++] = {int(at - first), shifts[at].y * Levels::kSide + shifts[at].x};
    }
    for (auto spare = shifts.size() - first; spare < Ranking::kShifts; spare += ShiftRun::kLongest)
      runs[run_count++] = {int(spare), 0};
    for (int plane = 0; plane < kSketchBits; plane += kQuadrantBits) {
      active_ranking_kernels().rank(levels.values, places + plane, surprise.tags + plane, runs,
                                    run_count, *rankings++);
    }
  }
}

std::size_t ends_count(const View& view) { return kQuadrants * view.shifts->quick.steps.size(); }

void copy_ends(const View& view, const Ranking* rankings, Ends* ends) {
  for (int quadrant = 0; quadrant < kQuadrants; ++quadrant) {
    for (const VoteStep& step : view.shifts->quick.steps) {
      const auto& offsets = rankings[step.shift / Ranking::kShifts * kQuadrants + quadrant].offsets;
      const int column = step.shift % Ranking::kShifts;
      for (int i = 0; i < Ends::kEach; ++i) {
        ends->offsets[i] = offsets[i][column];
        ends->offsets[Ends::kEach + i] = offsets[kQuadrantBits - Ends::kEach + i][column];
      }
      ++ends;
    }
  }
}

}  // namespace palmcore
