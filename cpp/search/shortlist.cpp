#include "search/shortlist.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "search/query.hpp"

namespace palmcore {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kPlaneWords = kPlaneBytes / 8, kBlocksATask = 32;
// The quick pass keeps one sketch in so many, and at least so many for each place on the list.
constexpr std::size_t kKeptOneIn = 64, kKeptAPlace = 32;

constexpr std::size_t block_count(std::size_t sketches) {
  return round_up(sketches, kBlockSketches) / kBlockSketches;
}

// The votes of some sketches, still bit-sliced.
template <int VoteDigits>
class Votes {
 public:
  explicit Votes(std::size_t count)
      : count_(count), words_(block_count(count) * VoteDigits * kPlaneWords) {}

  std::uint8_t* of_block(std::size_t block) {
    return reinterpret_cast<std::uint8_t*>(&words_[block * VoteDigits * kPlaneWords]);
  }

  std::uint16_t operator[](std::size_t index) const {
    int vote = 0;
    for (int digit = 0; digit < VoteDigits; ++digit) {
      vote |= int(at(index / 64, digit) >> index % 64 & 1) << digit;
    }
    return std::uint16_t(vote);
  }

  // The indices of the highest votes, in order: a radix selection, from the top digit down.
  std::vector<std::size_t> best(std::size_t length) const {
    const std::size_t words = round_up(count_, 64) / 64;
    std::vector<std::uint64_t> chosen(words), tied(words, ~std::uint64_t{0});
    if (count_ % 64) tied.back() >>= 64 - count_ % 64;
    std::size_t wanted = length;
    for (int digit = VoteDigits - 1; digit >= 0; --digit) {
      std::size_t higher = 0;
      for (std::size_t word = 0; word < words && higher <= wanted; ++word) {
        if (const auto bits = tied[word] & at(word, digit)) higher += std::popcount(bits);
      }
      const bool all_fit = higher <= wanted;
      if (all_fit) wanted -= higher;
      for (std::size_t word = 0; word < words; ++word) {
        const std::uint64_t bits = tied[word] & at(word, digit);
        chosen[word] |= all_fit ? bits : 0;
        tied[word] = all_fit ? tied[word] ^ bits : bits;
      }
    }
    std::vector<std::size_t> indices;
    indices.reserve(length);
    for (std::size_t word = 0; word < words; ++word) {
      for (; tied[word] && wanted; --wanted, tied[word] &= tied[word] - 1) {
        chosen[word] |= tied[word] & -tied[word];
      }
      for (std::uint64_t bits = chosen[word]; bits; bits &= bits - 1) {
        indices.push_back(64 * word + std::countr_zero(bits));
      }
    }
    return indices;
  }

 private:
  std::uint64_t at(std::size_t word, int digit) const {
    return words_[(word / kPlaneWords * VoteDigits + digit) * kPlaneWords + word % kPlaneWords];
  }

  std::size_t count_;
  Buffer<std::uint64_t> words_;
};

// Slices the sketches `index(0)` to `index(count - 1)`; the last is repeated to fill the block.
template <class Index>
void slice(const std::uint8_t* rows, std::size_t count, Index index, std::uint8_t* block) {
  const std::uint8_t* sketches[kBlockSketches];
  for (std::size_t i = 0; i < kBlockSketches; ++i) {
    sketches[i] = rows + index(std::min(i, count - 1)) * kSketchBytes;
    __builtin_prefetch(sketches[i]);
    __builtin_prefetch(sketches[i] + kSketchBytes - 1);
  }
  active_search_kernels().slice(sketches, block);
}

std::vector<std::size_t> quick_pass(const Query<kQuick>& query, Sketches sketches,
                                    std::size_t kept) {
  const auto vote = active_search_kernels().quick_vote;
  const std::size_t blocks = block_count(sketches.count);
  Votes<Query<kQuick>::kVoteDigits> votes(sketches.count);
  parallel_for(blocks, kBlocksATask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t block = begin; block < end; ++block) {
      vote(query, sketches.blocks + block * kBlockBytes,
           sketches.blocks + std::min(block + 1, blocks - 1) * kBlockBytes, votes.of_block(block));
    }
  });
  return votes.best(kept);
}

auto thorough_pass(const Query<kThorough>& query, Sketches sketches,
                   std::span<const std::size_t> kept) {
  const auto vote = active_search_kernels().thorough_vote;
  Votes<Query<kThorough>::kVoteDigits> votes(kept.size());
  parallel_for(kept.size(), kBlockSketches, [&](std::size_t begin, std::size_t end) {
    thread_local Scratch<std::uint8_t> scratch;
    std::uint8_t* block = scratch.at_least(kBlockBytes);
    slice(sketches.rows, end - begin, [&](std::size_t i) { return kept[begin + i]; }, block);
    vote(query, block, block, votes.of_block(begin / kBlockSketches));
  });
  return votes;
}

}  // namespace

void slice_sketches(const std::uint8_t* rows, std::size_t count, std::uint8_t* blocks) {
  parallel_for(count, kBlockSketches, [&](std::size_t begin, std::size_t end) {
    slice(
        rows, end - begin, [&](std::size_t i) { return begin + i; }, blocks + begin * kSketchBytes);
  });
}

void shortlist(std::span<const std::uint8_t* const> packed_probes, Sketches sketches,
               std::size_t length, std::int64_t* indices, std::uint16_t* votes) {
  const std::size_t wanted = std::max(sketches.count / kKeptOneIn, kKeptAPlace * length);
  const std::size_t keep = std::min(round_up(wanted, kBlockSketches), sketches.count);
  const auto search = [&](std::size_t probe, std::size_t) {
    const auto queries = std::make_unique<Queries>(packed_probes[probe]);
    const auto kept = quick_pass(queries->quick, sketches, keep);
    const auto thorough = thorough_pass(queries->thorough, sketches, kept);
    std::size_t out = probe * length;
    for (const std::size_t index : thorough.best(length)) {
      indices[out] = std::int64_t(kept[index]);
      votes[out++] = thorough[index];
    }
  };
  // A lone probe leaves the threads to its blocks.
  if (packed_probes.size() == 1) return search(0, 1);
  parallel_for(packed_probes.size(), 1, search);
}

}  // namespace palmcore
