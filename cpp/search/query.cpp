#include "search/query.hpp"

#include <algorithm>
#include <iterator>

#include "base/buffer.hpp"

namespace palmcore {
namespace {

constexpr int kFeaturesPerLevel = 64;
// A bit that every sketch had would cost the probe half this many levels.
constexpr int kSurpriseLevels = 100;
// As if so many more sketches were split evenly, because a few tell little.
constexpr int kEvenSketches = 128;

// Each feature less two thirds of the mean around it, at about the size that it had.
Features sharpened(const Features& features) {
  Features result;
  for (int k = 0; k < kOrientations; ++k) {
    int padded[kCoarseSide + 2][kCoarseSide + 2] = {};
    for (int y = 0; y < kCoarseSide; ++y) {
      std::ranges::copy(features.values[k][y], padded[y + 1] + 1);
    }
    for (int y = 0; y < kCoarseSide; ++y) {
      for (int x = 0; x < kCoarseSide; ++x) {
        const auto row = [x](const int* at) { return at[x] + 2 * at[x + 1] + at[x + 2]; };
        const int around = row(padded[y]) + 2 * row(padded[y + 1]) + row(padded[y + 2]);
        const int excess = (24 * padded[y + 1][x + 1] - around) / 14;
        result.values[k][y][x] = std::int16_t(std::clamp(excess, -INT16_MAX, INT16_MAX));
      }
    }
  }
  return result;
}

// The features of each coarse cell side by side, in a border of zeros.
struct Cells {
  static constexpr int kSide = kCoarseSide + 3, kPadded = 8;

  // A turn moves each stroke part of the way to the next orientation.
  Cells(const Features& features, int degrees) {
    constexpr int kApart = 180 / kOrientations;
    const int whole = (degrees + 180) / kApart, part = (degrees + 180) % kApart;
    for (int k = 0; k < kOrientations; ++k) {
      const auto &from = features.values[(k + whole) % kOrientations],
                 &to = features.values[(k + whole + 1) % kOrientations];
      for (int y = 0; y < kCoarseSide; ++y) {
        for (int x = 0; x < kCoarseSide; ++x) {
          const int mixed = (kApart - part) * from[y][x] + part * to[y][x];
          levels[y + 1][x + 1][k] = std::int16_t(
              std::clamp(mixed / (kApart * kFeaturesPerLevel), -Levels::kMost, +Levels::kMost));
        }
      }
    }
  }

  std::int16_t levels[kSide][kSide][kPadded] = {};
};

}  // namespace

Levels::Levels(const Features& features, const View& view) {
  constexpr int kParts = 16;  // Of a cell. Two such weights take a level to the high byte.
  const Cells cells(view.sharpened ? sharpened(features) : features, view.degrees);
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
    for (int plane = 0; plane < kSketchBits; plane += kQuadrantBits) {
      active_search_kernels().rank(levels.values, places + plane, surprise.tags + plane, runs,
                                   run_count, *rankings++);
    }
  }
}

}  // namespace palmcore
