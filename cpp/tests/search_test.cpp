#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include "check.hpp"
#include "search/query.hpp"
#include "search/shortlist.hpp"

using namespace palmcore;

namespace {

std::vector<std::uint8_t> random_bytes(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::uint8_t> bytes(count);
  for (std::uint8_t& byte : bytes) byte = std::uint8_t(random());
  return bytes;
}

int bit(const std::uint8_t* sketch, int plane) { return sketch[plane / 8] >> plane % 8 & 1; }

// The shifts of each window, as the slots hold them when it is settled.
std::vector<std::vector<int>> window_shifts(const Plan& plan, int size) {
  std::vector<std::vector<int>> windows;
  int held[kMostSlots];
  for (const VoteStep& step : plan.steps) {
    CHECK(step.slot < kMostSlots);
    held[step.slot] = step.shift;
    while (windows.size() < step.settled) {
      const Window& window = plan.windows[windows.size()];
      windows.emplace_back();
      for (int i = 0; i < size; ++i) windows.back().push_back(held[window.slots[i]]);
    }
  }
  return windows;
}

// Votes one sketch at a time, from rankings made by std::sort.
class DirectVotes {
 public:
  DirectVotes(const Features& features, const View& view, const Surprise& surprise) {
    const Levels levels(features, view);
    for (const Shift shift : view.shifts->all) {
      auto& planes = rankings_.emplace_back(kSketchBits);
      std::iota(planes.begin(), planes.end(), 0);
      for (auto first = planes.begin(); first < planes.end(); first += kQuadrantBits) {
        std::ranges::sort(first, first + kQuadrantBits, {}, [&](int plane) {
          const Site site = sketch_sites()[plane];
          const Site moved{site.orientation, site.y + shift.y, site.x + shift.x};
          return levels.values[Levels::place(moved)] + surprise.tags[plane];
        });
      }
    }
  }

  // Leaves the best `length` of some sketches, in order, and returns the votes of all.
  template <class Kind>
  std::map<int, int> keep_best(const Plan& plan, const std::uint8_t* rows, std::size_t length,
                               std::vector<int>& indices) const {
    const auto windows = window_shifts(plan, Kind::kWindowShifts);
    std::map<int, int> votes;
    for (const int index : indices) {
      std::vector<int> totals(windows.size()), counts(rankings_.size());
      for (int first = 0; first < kSketchBits; first += kQuadrantBits) {
        for (const VoteStep& step : plan.steps) {
          counts[step.shift] =
              count<Kind>(&rankings_[step.shift][first], rows + index * kSketchBytes);
        }
        for (std::size_t i = 0; i < windows.size(); ++i) {
          totals[i] += counts[std::ranges::max(windows[i], {}, [&](int at) { return counts[at]; })];
        }
      }
      votes[index] = std::ranges::max(totals);
    }
    std::ranges::stable_sort(indices, std::greater{}, [&](int index) { return votes[index]; });
    indices.resize(std::min(length, indices.size()));
    std::ranges::sort(indices);
    return votes;
  }

 private:
  template <class Kind>
  static int count(const int* planes, const std::uint8_t* sketch) {
    const auto high = [&](int i) { return bit(sketch, planes[kQuadrantBits - 1 - i]); };
    const auto low = [&](int i) { return bit(sketch, planes[i]); };
    if constexpr (std::is_same_v<Kind, Thorough>) {
      int total = 127;
      for (int i = 0; i < Kind::kPicks; ++i)
        total += (i < Kind::kDoubled ? 2 : 1) * (high(i) - low(i));
      return total / 4;
    }
    int total = high(0) && high(1);
    for (int i = 2; i < 1 << Kind::kCountDigits; i += 2)
      total += (high(i) && high(i + 1)) + (!low(i - 2) && !low(i - 1));
    return total;
  }

  std::vector<std::vector<int>> rankings_;
};

void check_shortlist(Poses poses, int count) {
  constexpr std::size_t kLength = 5;
  const auto code = random_bytes(kCodeBytes, 1), rows = random_bytes(count * kSketchBytes, 2);
  const std::uint8_t* probes[] = {code.data()};
  std::vector<std::uint8_t> blocks((count / kBlockSketches + 1) * kBlockBytes);
  slice_sketches(rows.data(), count, blocks.data());
  std::int64_t found[kLength];
  std::uint16_t found_votes[kLength];
  shortlist(probes, {rows.data(), blocks.data(), std::size_t(count)}, poses, kLength, found,
            found_votes);

  int set_bits[kSketchBits] = {};
  for (int i = 0; i < count * kSketchBits; ++i) set_bits[i % kSketchBits] += bit(rows.data(), i);
  Features features;
  extract_features(code.data(), features);
  std::vector<int> all(count), best(count);
  std::iota(all.begin(), all.end(), 0);
  for (const View& view : views(poses)) {
    const DirectVotes direct(features, view, Surprise(set_bits, count));
    auto kept = all;
    direct.keep_best<Quick>(view.shifts->quick, rows.data(), kBlockSketches, kept);
    const Plan& plan = view.shifts->thorough;
    const auto votes = poses == Poses::usual
                           ? direct.keep_best<Thorough>(plan, rows.data(), kLength, kept)
                           : direct.keep_best<Broad>(plan, rows.data(), kLength, kept);
    for (const auto& [index, vote] : votes) best[index] = std::max(best[index], vote);
  }
  std::ranges::stable_sort(all, std::greater{}, [&](int index) { return best[index]; });
  for (std::size_t i = 0; i < kLength; ++i) {
    CHECK(found[i] == all[i] && found_votes[i] == best[all[i]]);
  }
}

void check_windows(const Shifts& shifts, const Plan& plan, int size) {
  CHECK(plan.windows.size() <= kMostWindows && plan.steps.back().settled == plan.windows.size());
  for (const auto& window : window_shifts(plan, size)) {
    CHECK(std::ranges::adjacent_find(window, std::greater_equal{}) == window.end());
    for (const int at : window) {
      const Shift shift = shifts.all.at(at), first = shifts.all[window[0]];
      CHECK(shift.y - first.y <= 2 && std::abs(shift.x - first.x) <= 2);
    }
  }
}

}  // namespace

TEST(shortlist_equals_direct_votes) {
  check_shortlist(Poses::usual, 5);
  check_shortlist(Poses::usual, 1091);
  check_shortlist(Poses::unusual, 600);
}

TEST(windows_hold_neighbouring_shifts) {
  for (const Poses poses : {Poses::usual, Poses::unusual, Poses::one_way}) {
    for (const View& view : views(poses)) {
      check_windows(*view.shifts, view.shifts->quick, Quick::kWindowShifts);
      check_windows(*view.shifts, view.shifts->thorough, Thorough::kWindowShifts);
    }
  }
}

// Interpolation is exact on a slope, so each level tells where it was read.
TEST(views_turn_and_scale_the_features) {
  constexpr double kMiddle = (kCoarseSide - 1) / 2.0;
  const auto slope = [](double k, double y, double x) { return 8 * k + 2 * x - y - 20; };
  Features features;
  for (int i = 0; i < kOrientations * kCoarseCells; ++i) {
    const int k = i / kCoarseCells, y = i / kCoarseSide % kCoarseSide, x = i % kCoarseSide;
    features.values[k][y][x] = std::int16_t(64 * slope(k, y, x));
  }
  for (const View& view : views(Poses::unusual)) {
    const Levels levels(features, view);
    for (const Site site : {Site{1, 9, 10}, Site{3, 21, 10}, Site{4, 16, 22}}) {
      const double x = (site.x - kMiddle) / View::kOne, y = (site.y - kMiddle) / View::kOne;
      const double expected =
          slope(site.orientation + view.degrees / 30.0, kMiddle + view.sin * x + view.cos * y,
                kMiddle + view.cos * x - view.sin * y);
      const double gain = view.focus == Focus::soft ? 78.0 / 64 : 1;
      CHECK(std::abs(levels.values[Levels::place(site)] / 256.0 - gain * expected) < 2);
    }
  }
}

TEST(features_equal_direct_sums) {
  const auto packed = random_bytes(kCodeBytes, 3), taps = random_bytes(kOrientations * kTaps, 4);
  StrokeFilters filters;
  for (std::size_t i = 0; i < taps.size(); ++i)
    filters.taps[i / kTaps][i % kTaps] =
        taps[i - i % kTaps + std::min(i % kTaps, kTaps - 1 - i % kTaps)] % 11 - 5;
  Features features;
  active_ranking_kernels().extract_features(packed.data(), filters, features);

  Code code;
  unpack(packed.data(), code);
  for (int k = 0; k < kOrientations; ++k) {
    const auto contrast = [&](int index) {
      const int cell = code.cells[index];
      int total = 9 * (cell >> k & 1 ? 1 : -1);
      for (int other = 0; other < kOrientations; ++other) total -= cell >> other & 1 ? 1 : -1;
      return cell == kMasked ? 0 : total;
    };
    for (int cell = 0; cell < kCoarseCells; ++cell) {
      int sum = 0;
      for (int tap = 0; tap < kTaps; ++tap) {
        const int y = cell / kCoarseSide + tap / kTapSide - kTapRadius;
        const int x = cell % kCoarseSide + tap % kTapSide - kTapRadius;
        if (std::min(x, y) < 0 || std::max(x, y) >= kCoarseSide) continue;
        int pooled = 4 * contrast(kFineCells + y * kCoarseSide + x);
        for (int i = 0; i < 4; ++i) pooled += contrast((2 * y + i / 2) * kFineSide + 2 * x + i % 2);
        sum += filters.taps[k][tap] * pooled;
      }
      CHECK(features.values[k][cell / kCoarseSide][cell % kCoarseSide] == sum);
    }
  }
}

// Stored galleries hold sketches, so this number must be the same everywhere and for ever.
TEST(sketches_never_change) {
  const auto code = random_bytes(kCodeBytes, 5);
  const std::uint8_t* codes[] = {code.data()};
  std::uint8_t sketch[kSketchBytes];
  make_sketches(codes, sketch);
  std::uint32_t hash = 0;
  for (const std::uint8_t byte : sketch) hash = 31 * hash + byte;
  CHECK(hash == 2551406098u);
}

TEST(sharpening_spares_a_spot_and_weakens_a_plateau_most_at_the_rim) {
  Features features{};
  std::fill_n(features.values[0][0], kCoarseCells, 64 * 32);
  std::fill_n(features.values[2][0], kCoarseCells, 64 * 256);
  features.values[1][12][12] = 64 * 32;
  const Levels levels(features, views(Poses::usual)[0]);
  const auto level = [&](Site site) { return levels.values[Levels::place(site)] / 256; };
  CHECK(level({0, 12, 12}) == 8 && level({1, 12, 12}) == 50 && level({1, 12, 13}) == -7);
  CHECK(level({2, 12, 12}) == 64 && level({2, 1, 12}) == 52);
}
