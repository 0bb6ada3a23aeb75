#include "matching/chart.hpp"

#include <cmath>
#include <complex>
#include <cstring>
#include <numbers>

#include "matching/camera.hpp"

namespace palmcore {
namespace {

using Octet = std::int16_t __attribute__((vector_size(16)));

// What a cell's six signs say. Its darkness is their sum. The direction of its darkest stroke is a
// point on a circle, at twice its angle. Their product, the line, is alike on a stroke and on its
// bright flanks, and so is the direction's square, the grain.
struct Shape {
  Octet fine;    // Darkness, its size, the line and the grain.
  Octet coarse;  // Darkness and direction: first as the moving code's, then as the fixed one's.
  // One cell's `left` times another's `right` sums to the part of these that the two share: the
  // products of their darknesses and of their directions, their line and their grain.
  Octet left[2], right[2];
};

// The offset keeps values off the halves, where platforms' sines could round differently.
template <class... Values>
Octet rounded(Values... values) {
  return Octet{std::int16_t(std::lround(values * 1.0001))...};
}

Shape shape_of(int cell, int turn) {
  double dark = 0;
  std::complex<double> direction;
  for (int k = 0; k < kOrientations; ++k) {
    const double sign = cell >> k & 1 ? 1 : -1;
    const double angle = (k - double(turn) / kTurnSteps) * 2 * std::numbers::pi / kOrientations;
    dark += sign, direction += sign * std::polar(2.0, angle);
  }
  const double x = direction.real(), y = direction.imag();
  return {rounded(dark, std::abs(dark), dark * x / 2, dark * y / 2, (x * x - y * y) / 8, x * y / 4),
          rounded(dark, x, y, dark, x, y),
          {rounded(dark, x, dark, dark, x, x), rounded(0, y, x, y, -y, y)},
          {rounded(dark, x, x, y, x, y), rounded(0, y, dark, dark, y, x)}};
}

// Built on loading, for each turn of the fixed code. A masked cell has no shape.
struct Shapes {
  Shape of[2 * kTurnSteps + 1][kCellValues] = {};
  Shapes() {
    for (int turn = -kTurnSteps; turn <= kTurnSteps; ++turn) {
      for (int cell = 0; cell < kCellValues; ++cell) {
        if (cell != kMasked) of[turn + kTurnSteps][cell] = shape_of(cell, turn);
      }
    }
  }
};
const Shapes shapes;

// A cell's strokes: their levels above the median, and the weights that those give to shapes.
struct Depth {
  Octet levels, fine_weights, coarse_weights;
};

struct Depths {
  Depth of[kLevels * kLevels];
  Depths() {
    for (int both = 0; both < kLevels * kLevels; ++both) {
      const int fine = both % kLevels - kMedianLevel, coarse = both / kLevels - kMedianLevel;
      const int line = std::max(fine + 3, 1), direction = std::max(2 * coarse + 3, 0);
      of[both] = {rounded(0, 0, 0, 0, 0, 0, fine, coarse), rounded(1, 1, line, line, 1, 1),
                  rounded(1, direction, direction, 1, direction, direction)};
    }
  }
};
const Depths depths;

const Depth& depth_at(Palm palm, int cell) {
  return depths.of[palm.strokes ? palm.strokes->levels[cell] : kMedianLevel * (kLevels + 1)];
}

// The fixed fine cell under each moving one, or -1 off the grid.
void find_places(const Alignment& alignment, std::int16_t (&places)[kFineCells]) {
  for (int first = 0; first < kFineCells; first += 16) {
    for (int i = 0; i < 16; ++i) {
      const Step place = alignment.place(first % kFineSide / 16 * 16 + i, first / kFineSide);
      places[first + i] = std::int16_t(on_grid(place) ? place.y * kFineSide + place.x : -1);
    }
  }
}

unsigned coarse_cell(unsigned fine_cell) {
  return fine_cell / (2 * kFineSide) * kCoarseSide + fine_cell % kFineSide / 2;
}

}  // namespace

Chart draw_chart(Palm fixed, Palm moving, const Alignment& alignment) {
  Chart chart;
  const Shape* upright = shapes.of[kTurnSteps];
  const Shape* turned = shapes.of[kTurnSteps + turn_steps(alignment.pose)];
  const AgreementTable& table = agreement_table(alignment.pose);
  const Alignment camera{camera_pose(fixed.strokes, moving.strokes), {}};
  std::int16_t places[kFineCells];
  find_places(alignment, places);
  for (int cell = 0; cell < kCoarseCells; ++cell) {
    const int x = cell % kCoarseSide * 2, y = cell / kCoarseSide * 2, first = y * kFineSide + x;
    const int own_coarse = moving.code.cells[kFineCells + cell];
    const Depth& own_depth = depth_at(moving, cell);
    Octet own{}, other{}, other_coarse{}, shared{};
    std::int16_t count = 0, fine_agreement = 0, coarse_agreement = 0;
    for (const int from : {first, first + 1, first + kFineSide, first + kFineSide + 1}) {
      const int to = places[from], mine = moving.code.cells[from];
      if (to < 0 || mine == kMasked || fixed.code.cells[to] == kMasked) continue;
      const int theirs = fixed.code.cells[to], under = coarse_cell(to);
      const int their_coarse = fixed.code.cells[kFineCells + under];
      const Shape &a = upright[mine], &b = turned[theirs];
      const Depth& depth = depth_at(fixed, under);
      own += a.fine;
      other += b.fine * depth.fine_weights + depth.levels;
      other_coarse += turned[their_coarse].coarse * depth.coarse_weights;
      shared += a.left[0] * b.right[0] + a.left[1] * b.right[1];
      ++count;
      fine_agreement += table.whole[mine][theirs];
      coarse_agreement += table.whole[own_coarse][their_coarse];
    }
    Octet coarse = upright[own_coarse].coarse * own_depth.coarse_weights * count;
    constexpr Octet kOwnLanes{-1, -1, -1};
    coarse = (coarse & kOwnLanes) | (other_coarse & ~kOwnLanes);
    coarse[6] = coarse_agreement, coarse[7] = count;
    const Step still = camera.place(x, y);
    const int to = places[first];
    shared[6] = fine_agreement;
    shared[7] =
        to >= 0 && std::abs(still.x - to % kFineSide) + std::abs(still.y - to / kFineSide) <= 1;
    const Octet channels[] = {own * own_depth.fine_weights + own_depth.levels * count, other,
                              coarse, shared};
    std::memcpy(&chart[cell * kChartChannels], channels, sizeof channels);
  }
  return chart;
}

}  // namespace palmcore
