#include "search/poses.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace palmcore {
namespace {

constexpr Shift kSquare[] = {{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {0, 0},
                             {0, 1},   {1, -1}, {1, 0},  {1, 1}};
// The quick vote tries every second shift each way: for the same cost, more picks at fewer shifts
// tell palms apart better. Diamonds, and corners round the cells between, fill the gaps where
// most probes lie.
constexpr Shift kCorners[] = {{-1, -1}, {-1, 1}, {1, -1}, {1, 1}};
constexpr Shift kDiamond[] = {{-1, 0}, {0, -1}, {0, 1}, {1, 0}};
static_assert(std::size(kSquare) == Thorough::kWindowShifts);
static_assert(std::size(kCorners) == Quick::kWindowShifts);

constexpr int kMostCentre = kMostShift - 1;
static_assert((2 * kMostCentre + 1) * (2 * kMostCentre + 1) <= kMostWindows);
static_assert(2 * (2 * kMostShift + 1) + 3 <= kMostSlots && 2 * kMostShift < ShiftRun::kLongest);

// Squared distances from the middle, in cells.
struct Ring {
  int least = 1, most = 0;
};

// The shifts of a window, in order.
using Patch = std::vector<Shift>;

// Adds a window of that shape round each cell of the ring that `wanted` accepts.
void lay(std::span<const Shift> shape, Ring ring, int top, bool (*wanted)(Shift),
         std::vector<Patch>& patches) {
  for (int y = top; y <= kMostCentre; ++y) {
    for (int x = -kMostCentre; x <= kMostCentre; ++x) {
      if (y * y + x * x < ring.least || y * y + x * x > ring.most || !wanted({y, x})) continue;
      Patch& patch = patches.emplace_back();
      for (const Shift step : shape) patch.push_back({y + step.y, x + step.x});
    }
  }
}

std::vector<Shift> covered(const std::vector<Patch>& patches) {
  std::set<Shift> shifts;
  for (const Patch& patch : patches) shifts.insert(patch.begin(), patch.end());
  return {shifts.begin(), shifts.end()};
}

int position(const std::vector<Shift>& shifts, Shift shift) {
  return int(std::ranges::lower_bound(shifts, shift) - shifts.begin());
}

Plan make_plan(const std::vector<Shift>& all, std::vector<Patch> patches) {
  std::ranges::stable_sort(patches, {}, [](const Patch& patch) { return patch.back(); });
  const std::vector<Shift> used = covered(patches);
  int slots = 1;
  for (const Patch& patch : patches) {
    slots = std::max(slots, position(used, patch.back()) - position(used, patch.front()) + 1);
  }
  const auto slot = [&](Shift shift) { return std::uint8_t(position(used, shift) % slots); };
  Plan plan;
  auto next = patches.begin();
  for (const Shift shift : used) {
    for (; next != patches.end() && next->back() == shift; ++next) {
      std::ranges::transform(*next, plan.windows.emplace_back().slots, slot);
    }
    plan.steps.push_back(
        {std::uint8_t(position(all, shift)), slot(shift), std::uint8_t(plan.windows.size())});
  }
  return plan;
}

// Where the windows are centred. The squares must cover the shifts of the others.
struct Layout {
  Ring diamonds{}, corners{}, gaps{}, squares{};
  int top = -kMostCentre;  // No window lies above this row.
};

Shifts make_shifts(Layout layout) {
  std::vector<Patch> quick, thorough;
  lay(kDiamond, layout.diamonds, layout.top, [](Shift s) { return (s.y + s.x) % 2 != 0; }, quick);
  lay(kCorners, layout.corners, layout.top, [](Shift s) { return s.y % 2 && s.x % 2; }, quick);
  lay(
      kCorners, layout.gaps, layout.top, [](Shift s) { return s.y % 2 == 0 && s.x % 2 == 0; },
      quick);
  lay(kSquare, layout.squares, layout.top, [](Shift) { return true; }, thorough);
  const auto all = covered(thorough);
  return {all, make_plan(all, quick), make_plan(all, thorough)};
}

View view(int degrees, double scale, const Shifts& shifts, Focus focus = Focus::plain) {
  const double turn = degrees * std::numbers::pi / 180, size = scale * View::kOne;
  return {int(std::lround(size * std::cos(turn))), int(std::lround(size * std::sin(turn))), degrees,
          &shifts, focus};
}

// Built on loading: a lock around lazy construction could be held at the moment of a fork.
const Shifts middle = make_shifts({.diamonds = {0, 5}, .corners = {10, 18}, .squares = {0, 18}});
const Shifts outskirts = make_shifts({.corners = {26, 34}, .gaps = {8, 20}, .squares = {8, 50}});
const Shifts lower_outskirts =
    make_shifts({.corners = {26, 34}, .gaps = {8, 20}, .squares = {8, 50}, .top = 0});
const Shifts scaled = make_shifts({.diamonds = {0, 5}, .corners = {10, 18}, .squares = {0, 29}});
const Shifts turned = make_shifts({.diamonds = {0, 1}, .corners = {0, 18}, .squares = {0, 20}});
const Shifts both = make_shifts({.corners = {0, 10}, .squares = {0, 13}});

constexpr int kTurn = 12;
constexpr double kScale = 1.2;

const View usual_views[] = {view(0, 1, middle, Focus::sharp)};
// Scale gets more shifts than turn: a crop hangs from the fingers, so one of the wrong size is also
// in the wrong place.
const View unusual_views[] = {
    view(0, 1, outskirts, Focus::soft),
    view(0, kScale, scaled),
    view(0, 1 / kScale, scaled),
    view(kTurn, 1, turned),
    view(-kTurn, 1, turned),
    view(kTurn, kScale, both, Focus::soft),
    view(-kTurn, kScale, both, Focus::soft),
    view(kTurn, 1 / kScale, both, Focus::soft),
    view(-kTurn, 1 / kScale, both, Focus::soft),
};
const View one_way_views[] = {view(0, 1, lower_outskirts, Focus::soft), unusual_views[2],
                              unusual_views[3], unusual_views[7], unusual_views[8]};

}  // namespace

std::span<const View> views(Poses poses) {
  if (poses == Poses::usual) return usual_views;
  if (poses == Poses::unusual) return unusual_views;
  return one_way_views;
}

}  // namespace palmcore
