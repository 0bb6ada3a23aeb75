#include "codes/bank.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace palmcore::codes {
namespace {

using Quadrant = std::vector<int>;  // [row * reach + column], from the centre outwards
// Parts are summed together if they agree in being odd across, odd down, and over half as wide as
// the bank.
using Kind = std::tuple<bool, bool, bool>;

// A power of two keeps whole-numbered filters exact, and so their ties.
double tap_scale(StackView<const double> filters) {
  double peak = 0, weight = 0, total = 0;
  for (std::size_t index = 0; index < filters.count; ++index) {
    const auto filter = filters[index];
    double sum = 0;
    for (std::size_t i = 0; i < filter.rows * filter.cols; ++i) {
      const double tap = std::abs(filter(i / filter.cols, i % filter.cols));
      peak = std::max(peak, tap), sum += tap;
    }
    if (!(sum > 1e-100 && sum < 1e100)) throw std::invalid_argument("a filter is zero or infinite");
    weight = std::max(weight, sum), total += sum;
  }
  // A filter's four parts are added, and a rule may add the magnitudes of all filters.
  const double worst_sum = 255 * std::max(4 * weight, total);
  return std::ldexp(1.0, std::ilogb(std::min(30000 / peak, 2e9 / worst_sum)));
}

Quadrant part_of(MatrixView<const double> filter, bool odd_across, bool odd_down, double scale) {
  const int side = int(filter.rows), centre = side / 2, reach = side - centre;
  Quadrant part(reach * reach);
  double sum = 0;
  for (int i = 0; i < reach * reach; ++i) {
    const int below = centre + i / reach, above = side - 1 - below;
    const int right = centre + i % reach, left = side - 1 - right;
    const auto across = [&](int row) {
      return filter(row, right) + (odd_across ? -1 : 1) * filter(row, left);
    };
    // Folding counts the centre row and column twice.
    const double share = (below == above ? 0.25 : 0.5) * (right == left ? 0.25 : 0.5);
    const double tap = scale * share * (across(below) + (odd_down ? -1 : 1) * across(above));
    part[i] = int(std::lround(tap)), sum += tap;
  }
  // Rounding must not give a zero-mean filter a response to brightness.
  if (!odd_across && !odd_down) {
    part[0] += int(std::lround(sum)) - std::accumulate(part.begin(), part.end(), 0);
  }
  return part;
}

int reach_of(const Quadrant& part, int reach) {
  int found = 0;
  for (int i = 0; i < reach * reach; ++i) {
    if (part[i]) found = std::max({found, i / reach + 1, i % reach + 1});
  }
  return found;
}

// Returns the place of a part among those of its kind, and adds it unless it or its negative is
// there.
Term place_among(std::vector<Quadrant>& parts, Quadrant part) {
  const bool negated = *std::find_if(part.begin(), part.end(), [](int tap) { return tap; }) < 0;
  for (int& tap : part) tap = negated ? -tap : tap;
  const int place = int(std::find(parts.begin(), parts.end(), part) - parts.begin());
  if (place == int(parts.size())) parts.push_back(part);
  return {place, negated};
}

// Pairs that are zero in every part are left out.
void lay_out(const std::vector<Quadrant>& parts, bool odd_across, const BankView& bank, int pitch,
             std::vector<Run>& runs, std::vector<std::int32_t>& taps) {
  int word = odd_across ? bank.even_words * kFoldedRows : 0;
  for (int col = odd_across ? 1 - bank.gap : 0; col < bank.reach; col += 2, word += kFoldedRows) {
    for (int first_row = 0; first_row < pitch; ++first_row) {
      for (int row = first_row; row < bank.reach; row += pitch) {
        std::vector<std::int32_t> pairs;
        for (const Quadrant& part : parts) {
          const int* tap = &part[row * bank.reach + col];
          pairs.push_back((tap[0] & 0xffff) + (col + 1 < bank.reach ? tap[1] : 0) * 0x10000);
        }
        if (std::count(pairs.begin(), pairs.end(), 0) == std::ssize(pairs)) continue;
        if (runs.empty() || runs.back().below + runs.back().length * pitch != word + row) {
          runs.push_back({word + row, word - row - bank.gap, 0});
        }
        ++runs.back().length;
        taps.insert(taps.end(), pairs.begin(), pairs.end());
      }
    }
  }
}

}  // namespace

FoldedBank::FoldedBank(StackView<const double> filters, int pitch) {
  const std::size_t side = filters.first.rows;
  if (filters.count < 1 || filters.count > kMaxFilters || side < 2 || side > kMaxFilterSide ||
      filters.first.cols != side) {
    throw std::invalid_argument("a bank holds 1 to 16 square filters, 2 to 63 taps wide");
  }
  const int count = int(filters.count), reach = int(side - side / 2), gap = side % 2 == 0;
  const double scale = tap_scale(filters);
  view_ = {reach, gap, 0, 0, 0, count, nullptr, nullptr};

  std::map<Kind, std::vector<Quadrant>> parts;
  std::map<Kind, std::vector<std::pair<int, Term>>> uses;
  for (int filter = 0; filter < count; ++filter) {
    for (int parity = 0; parity < 4; ++parity) {
      const bool odd_across = parity & 1, odd_down = parity & 2;
      const Quadrant part = part_of(filters[filter], odd_across, odd_down, scale);
      if (const int own_reach = reach_of(part, reach)) {
        const Kind kind{odd_across, odd_down, 2 * own_reach > reach + 1};
        uses[kind].emplace_back(filter, place_among(parts[kind], part));
        if (odd_across) view_.odd_words = (reach + gap) / 2;
        if (!odd_across) view_.even_words = (reach + 1) / 2;
      }
    }
  }

  filters_.resize(count);
  int first_part = 0;
  for (const auto& [kind, alike] : parts) {
    auto& runs = runs_.emplace_back();
    auto& taps = taps_.emplace_back();
    lay_out(alike, std::get<0>(kind), view_, pitch, runs, taps);
    groups_.push_back(
        {std::get<1>(kind), int(alike.size()), int(runs.size()), runs.data(), taps.data()});
    for (auto [filter, term] : uses[kind]) {
      filters_[filter].terms[filters_[filter].count++] = {first_part + term.part, term.negated};
    }
    first_part += int(alike.size());
  }
  view_.group_count = int(groups_.size());
  view_.groups = groups_.data(), view_.filters = filters_.data();
}

}  // namespace palmcore::codes
