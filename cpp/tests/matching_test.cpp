#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

#include "matching/compare.hpp"
#include "matching/convolution.hpp"
#include "matching/encoder.hpp"
#include "matching/hypotheses.hpp"
#include "tests/check.hpp"

using namespace palmcore;
using Bytes = std::vector<std::uint8_t>;

// A texture with detail at several scales, from integers alone so that every platform draws it
// alike.
static Bytes texture(unsigned seed, int shift) {
  Bytes crop(kCropSide * kCropSide);
  for (int i = 0; i < int(crop.size()); ++i) {
    const unsigned x = i % kCropSide + shift, y = i / kCropSide;
    unsigned sum = 0;
    for (unsigned size : {1, 3, 5, 9}) {
      unsigned hash = (x / size * 7919 + y / size * 104729 + size + seed * 31337) * 2654435761u;
      hash = (hash ^ hash >> 15) * 2246822519u;
      sum += (hash >> 20) % (8 + 2 * size);
    }
    crop[i] = std::uint8_t(x > 115 && y < 30 ? 255 : 90 + sum);
  }
  return crop;
}

static Bytes encoded(const Bytes& crop) {
  Bytes mask(crop.size(), 1), code(kFullCodeBytes);
  std::fill_n(mask.begin(), 500, 0);
  encode(crop.data(), mask.data(), code.data());
  return code;
}

static Bytes random_code(std::mt19937& random) {
  Bytes code(random() % 2 ? kCodeBytes : kFullCodeBytes);
  for (auto& byte : code) byte = std::uint8_t(random());
  return code;
}

static PalmCode view(const Bytes& code) { return {code.data(), code.size()}; }

// These textures are no palms, so no proof is asked of them.
static float similarity(const Bytes& a, const Bytes& b) {
  const PalmCode first = view(a), second = view(b);
  float value;
  similarities({&first, 1}, {&second, 1}, &value, false);
  return value;
}

// Stored templates depend on these bytes. If they change, the encoder needs a new name.
TEST(codes_are_the_same_on_every_platform) {
  std::uint32_t hash = 2166136261u;
  for (unsigned seed = 0; seed < 4; ++seed) {
    for (std::uint8_t byte : encoded(texture(seed, 0))) hash = (hash ^ byte) * 16777619u;
  }
  CHECK(hash == 4271146139u);
}

TEST(a_shifted_texture_matches_and_another_does_not) {
  const Bytes code = encoded(texture(1, 0)), moved = encoded(texture(1, 21));
  CHECK(similarity(code, moved) > 1.5f);
  CHECK(similarity(code, moved) == similarity(moved, code));
  CHECK(similarity(code, encoded(texture(2, 0))) < 0.6f);
  const Explanation found = explain(view(moved), view(code));
  CHECK(std::abs(found.alignment.place(32, 32).x - (found.first_moves ? 42 : 21)) <= 1);
}

TEST(any_bytes_can_be_compared) {
  std::mt19937 random(1);
  std::vector<Bytes> codes;
  for (int byte : {0, 21, 85, 128, 255}) {
    for (std::size_t size : {kCodeBytes, kFullCodeBytes})
      codes.emplace_back(size, std::uint8_t(byte));
  }
  for (int i = 0; i < 6; ++i) codes.push_back(random_code(random));
  codes.push_back(codes.back());
  std::vector<PalmCode> all;
  for (const Bytes& code : codes) all.push_back(view(code));
  std::vector<float> matrix(all.size() * all.size());
  similarities(all, all, matrix.data(), false);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    CHECK(matrix[i] == similarity(codes[i / all.size()], codes[i % all.size()]));
  }
}

namespace {

struct RandomPair {
  Code fixed_code, moving;
  FixedCode fixed;

  RandomPair() {
    std::mt19937 random(2);
    const MatchKernels& kernels = active_match_kernels();
    kernels.unpack(random_code(random).data(), fixed_code);
    kernels.unpack(random_code(random).data(), moving);
    kernels.fix(fixed_code, fixed);
  }
};

}  // namespace

TEST(fine_maps_equal_direct_sums) {
  const auto pair = std::make_unique<RandomPair>();
  const Alignment rigid{{75000, -9000, 11000, 70000, 400000, -250000}, {}};
  const AgreementTable& table = agreement_table(rigid.pose);
  FineMaps maps{};
  active_match_kernels().correlate_fine(pair->fixed, pair->moving, table, rigid.pose, 4, maps);
  std::vector<int> expected(kBlocks * kFineShifts);
  for (int cell = 0; cell < kFineCells; ++cell) {
    const int x = cell % kFineSide, y = cell / kFineSide;
    for (int shift = 0; shift < kFineShifts; ++shift) {
      const int to_x = rigid.place(x, y).x + shift % kWindow - kWindowOrigin;
      const int to_y = rigid.place(x, y).y + shift / kWindow - kWindowOrigin;
      if (std::min(to_x, to_y) < 0 || std::max(to_x, to_y) >= kFineSide) continue;
      expected[(y / 16 * 4 + x / 16) * kFineShifts + shift] +=
          table.whole[pair->moving.cells[cell]][pair->fixed_code.cells[to_y * kFineSide + to_x]];
    }
  }
  CHECK(std::equal(expected.begin(), expected.end(), maps.values + FineMaps::kBlocksAt));
}

TEST(votes_equal_direct_bit_counts) {
  const auto pair = std::make_unique<RandomPair>();
  const auto maps = std::make_unique<BlockMaps>();
  std::memset(maps.get(), BlockMaps::kNeutral, sizeof *maps);
  const MatchKernels& kernels = active_match_kernels();
  kernels.correlate_blocks(pair->fixed, pair->moving, *maps);
  // Rows run on into each other, and what is above or below the grid is masked.
  const auto level = [&](int block, int left, int top) -> int {
    const int first_row = top - (left < 0), home = block / 4 * 8;
    if (left < -3 || left > 27 || first_row < std::max(home - kReach, -4) ||
        first_row >= std::min(home + kReach, 28))
      return BlockMaps::kNeutral;
    int sum = 0;
    for (int i = 0; i < 64; ++i) {
      const int x = i % 8, y = i / 8, under = (top + y) * kCoarseSide + left + x;
      if ((x + y) % 2 || under < 0 || under >= kCoarseCells) continue;
      const unsigned own =
          pair->moving.cells[kFineCells + (home + y) * kCoarseSide + block % 4 * 8 + x];
      const unsigned other = pair->fixed_code.cells[kFineCells + under];
      if (own != kMasked && other != kMasked) sum += 6 - 2 * std::popcount(own ^ other);
    }
    return std::clamp(((sum + 4) >> 3) + BlockMaps::kNeutral, 0, 15);
  };
  for (const Hypothesis& hypothesis : {kHypotheses[0], kHypotheses[22], kHypotheses[23]}) {
    alignas(64) std::uint8_t sums[kCoarseShifts] = {};
    const int most = kernels.vote(*maps, hypothesis.places, sums);
    CHECK(most == *std::max_element(sums, sums + kCoarseShifts));
    std::vector<int> expected(kCoarseShifts);
    const int reach = hypothesis.places.turned ? kTurnedReach : kReach;
    for (int block = 0; block < kBlocks; ++block) {
      const int corner = hypothesis.places.corners[block] - BlockMaps::at(block, -16, -16);
      const int x = corner % BlockMaps::kRowBytes - 16, y = corner / BlockMaps::kRowBytes - 16;
      for (int i = (kReach - reach) * kCoarseSide; i < (kReach + reach) * kCoarseSide; ++i)
        expected[i] += level(block, x + i % kCoarseSide - 16, y + i / kCoarseSide - kReach);
    }
    CHECK(std::ranges::equal(expected, sums));
  }
}

TEST(convolutions_equal_direct_sums) {
  constexpr int kWindowSide = 4, kInSide = 18, kOutSide = 8, kRow = kWindowSide * kLayerChannels;
  std::mt19937 random(3);
  std::vector<std::int16_t> in(kInSide * kInSide * kLayerChannels),
      out(kOutSide * kOutSide * kLayerChannels);
  std::int16_t weights[kWindowSide * kRow / 2][2 * kLayerChannels];
  std::int32_t biases[kLayerChannels];
  for (auto& value : in) value = std::int16_t(random() % 2001) - 1000;
  for (auto& pair : weights) {
    for (auto& weight : pair) weight = std::int16_t(random() % 601) - 300;
  }
  for (auto& bias : biases) bias = int(random() % 100000);
  active_convolution_kernels().convolve({kWindowSide, 2, 10, weights, biases}, in.data(), kInSide,
                                        out.data(), kOutSide);
  for (int i = 0; i < int(out.size()); ++i) {
    const int k = i % kLayerChannels, x = i / kLayerChannels % kOutSide,
              y = i / kLayerChannels / kOutSide;
    int sum = biases[k];
    for (int tap = 0; tap < kWindowSide * kRow; ++tap) {
      sum += weights[tap / 2][2 * k + tap % 2] *
             in[((2 * y + tap / kRow) * kInSide + 2 * x) * kLayerChannels + tap % kRow];
    }
    CHECK(out[i] == std::clamp(sum >> 10, 0, kMostActivation));
  }
}
