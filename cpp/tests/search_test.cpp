#include <algorithm>
#include <memory>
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

template <int Digits>
int direct_vote(const Query<Digits>& query, const std::uint8_t* sketch) {
  const auto bit = [&](std::uint16_t offset) {
    const std::size_t plane = offset * kOffsetUnit / kPlaneBytes;
    return sketch[plane / 8] >> plane % 8 & 1;
  };
  int agreements[kQuadrants][kShifts] = {};
  for (int quadrant = 0; quadrant < kQuadrants; ++quadrant) {
    for (int shift = 0; shift < kShifts; ++shift) {
      for (auto offset : query.picks[quadrant][shift].high)
        agreements[quadrant][shift] += bit(offset);
      for (auto offset : query.picks[quadrant][shift].low)
        agreements[quadrant][shift] += !bit(offset);
    }
  }
  int best = 0;
  for (const Window& window : std::span(query.windows, query.window_count)) {
    int total = 0;
    for (const auto& counts : agreements) {
      total +=
          counts[std::ranges::max(window.shifts, {}, [&](int shift) { return counts[shift]; })];
    }
    best = std::max(best, total);
  }
  return best;
}

template <int Digits>
void keep_best(const Query<Digits>& query, const std::uint8_t* rows, std::size_t length,
               std::vector<std::int64_t>& indices) {
  std::vector<int> votes(indices.back() + 1);
  for (const auto index : indices) votes[index] = direct_vote(query, rows + index * kSketchBytes);
  std::ranges::stable_sort(indices, std::greater{}, [&](auto index) { return votes[index]; });
  indices.resize(std::min(length, indices.size()));
  std::ranges::sort(indices);
}

}  // namespace

TEST(shortlist_equals_direct_votes) {
  const auto code = random_bytes(kCodeBytes, 1);
  const std::uint8_t* probes[] = {code.data()};
  const auto queries = std::make_unique<Queries>(code.data());
  for (const std::size_t count : {5, 1091}) {
    constexpr std::size_t kLength = 5;
    const auto rows = random_bytes(count * kSketchBytes, 2);
    std::vector<std::uint8_t> blocks((count / kBlockSketches + 1) * kBlockBytes);
    slice_sketches(rows.data(), count, blocks.data());
    std::vector<std::int64_t> found(kLength), expected(count);
    std::uint16_t votes[kLength];
    shortlist(probes, {rows.data(), blocks.data(), count}, kLength, found.data(), votes);

    std::iota(expected.begin(), expected.end(), 0);
    keep_best(queries->quick, rows.data(), kBlockSketches, expected);
    keep_best(queries->thorough, rows.data(), kLength, expected);
    CHECK(found == expected);
    for (std::size_t i = 0; i < kLength; ++i) {
      CHECK(votes[i] == direct_vote(queries->thorough, &rows[found[i] * kSketchBytes]));
    }
  }
}

TEST(features_equal_direct_sums) {
  const auto packed = random_bytes(kCodeBytes, 3), taps = random_bytes(kOrientations * kTaps, 4);
  StrokeFilters filters;
  for (std::size_t i = 0; i < taps.size(); ++i)
    filters.taps[i / kTaps][i % kTaps] = taps[i] % 11 - 5;
  Features features;
  active_search_kernels().extract_features(packed.data(), filters, features);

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
