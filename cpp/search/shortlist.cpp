#include "search/shortlist.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "search/query.hpp"

namespace palmcore {
namespace {

static_assert(std::endian::native == std::endian::little);

// Counted once for each view.
constexpr std::size_t kBlocksPerTask = 27;
// In each view the quick pass keeps one sketch in so many. Over all views, it keeps at least so
// many for each place on the list.
constexpr std::size_t kKeptOneIn = 100, kKeptPerPlace = 64;
// So many blocks show which bits are common.
constexpr std::size_t kSampledBlocks = 4;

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
    const std::size_t blocks = block_count(count_), words = blocks * kPlaneWords;
    std::vector<std::uint64_t> chosen(words), tied(words);
    std::fill_n(tied.begin(), count_ / 64, ~std::uint64_t{0});
    if (count_ % 64) tied[count_ / 64] = ~std::uint64_t{0} >> (64 - count_ % 64);
    std::size_t wanted = length;
    for (int digit = VoteDigits - 1; digit >= 0; --digit) {
      wanted =
          active_search_kernels().narrow(&words_[digit * kPlaneWords], VoteDigits * kPlaneWords,
                                         blocks, wanted, tied.data(), chosen.data());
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

Surprise measure_surprise(Sketches sketches) {
  const std::size_t blocks = block_count(sketches.count);
  int set_bits[kSketchBits] = {}, sampled = 0;
  for (std::size_t block = 0; block < blocks; block += (blocks - 1) / kSampledBlocks + 1) {
    const int count =
        int(std::min<std::size_t>(kBlockSketches, sketches.count - block * kBlockSketches));
    active_search_kernels().count_bits(sketches.blocks + block * kBlockBytes, count, set_bits);
    sampled += count;
  }
  return {set_bits, sampled};
}

struct ProbeScratch {
  Scratch<Ranking> rankings;
  Scratch<Ends> ends;
};

std::vector<RankedView> rank_views(const std::uint8_t* packed_probe, std::span<const View> views,
                                   const Surprise& surprise, ProbeScratch& scratch) {
  std::size_t rankings = 0, ends = 0;
  for (const View& view : views) rankings += ranking_count(view), ends += ends_count(view);
  std::vector<RankedView> ranked;
  RankedView next{scratch.rankings.at_least(rankings), scratch.ends.at_least(ends)};
  for (const View& view : views) {
    ranked.push_back(next);
    next = {next.rankings + ranking_count(view), next.ends + ends_count(view)};
  }
  Features features;
  extract_features(packed_probe, features);
  parallel_for(views.size(), 1, [&](std::size_t view, std::size_t) {
    make_rankings(features, views[view], surprise, ranked[view].rankings);
    copy_ends(views[view], ranked[view].rankings, ranked[view].ends);
  });
  return ranked;
}

using Kept = std::vector<std::size_t>;

// Each view keeps its own best: strangers agree more with an upright probe than with a turned one.
std::vector<Kept> quick_pass(std::span<const View> views, std::span<const RankedView> ranked,
                             Sketches sketches, std::size_t keep) {
  std::vector<Kept> kept(views.size(), Kept(keep));
  if (keep == sketches.count) {
    for (Kept& all : kept) std::iota(all.begin(), all.end(), 0);
    return kept;
  }
  const auto vote = active_search_kernels().quick_vote;
  const std::size_t blocks = block_count(sketches.count);
  std::vector<Votes<Quick::kVoteDigits>> votes;
  while (votes.size() < views.size()) votes.emplace_back(sketches.count);
  parallel_for(blocks, kBlocksPerTask / views.size(), [&](std::size_t begin, std::size_t end) {
    // Views are the inner loop, so that a block comes from memory once.
    for (std::size_t block = begin; block < end; ++block) {
      const std::uint8_t* planes = sketches.blocks + block * kBlockBytes;
      for (std::size_t view = 0; view < views.size(); ++view) {
        vote(ranked[view].query(views[view].shifts->quick), planes,
             view == 0 && block + 1 < blocks ? planes + kBlockBytes : nullptr,
             votes[view].of_block(block));
      }
    }
  });
  for (std::size_t view = 0; view < views.size(); ++view) kept[view] = votes[view].best(keep);
  return kept;
}

struct Candidate {
  std::size_t index;
  std::uint16_t vote;
};

// The best `length` of each view.
std::vector<Candidate> thorough_pass(Vote vote, std::span<const View> views,
                                     std::span<const RankedView> ranked, Sketches sketches,
                                     std::span<const Kept> kept, std::size_t length) {
  const std::size_t keep = kept[0].size(), blocks = block_count(keep);
  std::vector<Votes<Thorough::kVoteDigits>> votes;
  while (votes.size() < views.size()) votes.emplace_back(keep);
  parallel_for(views.size() * blocks, 1, [&](std::size_t task, std::size_t) {
    const std::size_t view = task / blocks, block = task % blocks, first = block * kBlockSketches;
    const std::uint8_t* planes = sketches.blocks + block * kBlockBytes;
    if (keep < sketches.count) {
      thread_local Scratch<std::uint8_t> scratch;
      std::uint8_t* gathered = scratch.at_least(kBlockBytes);
      slice(sketches.rows, keep - first, [&](auto i) { return kept[view][first + i]; }, gathered);
      planes = gathered;
    }
    vote(ranked[view].query(views[view].shifts->thorough), planes, nullptr,
         votes[view].of_block(block));
  });
  std::vector<Candidate> candidates;
  for (std::size_t view = 0; view < views.size(); ++view) {
    for (const std::size_t at : votes[view].best(length)) {
      candidates.push_back({kept[view][at], votes[view][at]});
    }
  }
  return candidates;
}

// Leaves the `length` best sketches, best first, each with its highest vote.
void merge_views(std::vector<Candidate>& candidates, std::size_t length) {
  std::ranges::sort(candidates, {}, [](Candidate c) { return std::pair(c.index, -c.vote); });
  candidates.erase(std::ranges::unique(candidates, {}, &Candidate::index).begin(),
                   candidates.end());
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::vote);
  candidates.resize(length);
}

}  // namespace

void slice_sketches(const std::uint8_t* rows, std::size_t count, std::uint8_t* blocks) {
  parallel_for(count, kBlockSketches, [&](std::size_t begin, std::size_t end) {
    slice(
        rows, end - begin, [&](std::size_t i) { return begin + i; }, blocks + begin * kSketchBytes);
  });
}

void shortlist(std::span<const std::uint8_t* const> packed_probes, Sketches sketches, Poses poses,
               std::size_t length, std::int64_t* indices, std::uint16_t* votes) {
  if (length == 0) return;
  const auto tried = views(poses);
  const std::size_t wanted =
      std::max(sketches.count / kKeptOneIn, kKeptPerPlace * length / tried.size());
  const std::size_t keep = std::min(round_up(wanted, kBlockSketches), sketches.count);
  const Surprise surprise = measure_surprise(sketches);
  const SearchKernels& kernels = active_search_kernels();
  const Vote vote = poses == Poses::usual ? kernels.thorough_vote : kernels.broad_vote;
  const auto search = [&](std::size_t probe, std::size_t) {
    // Taken away while in use, because a signal's handler may search on this thread meanwhile.
    thread_local ProbeScratch spare;
    auto scratch = std::exchange(spare, {});
    const auto ranked = rank_views(packed_probes[probe], tried, surprise, scratch);
    const auto kept = quick_pass(tried, ranked, sketches, keep);
    auto candidates = thorough_pass(vote, tried, ranked, sketches, kept, length);
    spare = std::move(scratch);
    merge_views(candidates, length);
    for (std::size_t out = probe * length; const Candidate& candidate : candidates) {
      indices[out] = std::int64_t(candidate.index);
      votes[out++] = candidate.vote;
    }
  };
  // A lone probe leaves the threads to its blocks.
  if (packed_probes.size() == 1) return search(0, 1);
  parallel_for(packed_probes.size(), 1, search);
}

}  // namespace palmcore
