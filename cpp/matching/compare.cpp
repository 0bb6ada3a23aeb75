#include "matching/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "base/parallel.hpp"
#include "matching/aligner.hpp"

namespace palmcore {
namespace {

constexpr std::size_t kPairsATask = 256;
// Between this and kCertain, the other direction may align the pair better.
constexpr float kUndecided = 0.5f;

// The order of their bytes picks the fixed code of a pair, which makes the result symmetric.
int order(const std::uint8_t* a, const std::uint8_t* b) { return std::memcmp(a, b, kCodeBytes); }

struct Outcome {
  Similarity similarity;
  bool reversed;
};

// The thread's first aligner must already hold `fixed`.
Outcome align(const std::uint8_t* fixed, const std::uint8_t* moving) {
  const Similarity forward = Aligner::of_this_thread().similarity(moving);
  if (forward.value < kUndecided || forward.value >= kCertain) return {forward, false};
  Aligner& second = Aligner::of_this_thread(true);
  second.fix(moving);
  const Similarity backward = second.similarity(fixed);
  return backward.value > forward.value ? Outcome{backward, true} : Outcome{forward, false};
}

// Scores the pairs in which a code of `own` is the fixed one. `ties` decides for equal codes.
template <class Ties, class Store>
void score_as_fixed(Codes own, Codes others, Ties ties, Store store) {
  const std::size_t parts = (others.size() + kPairsATask - 1) / kPairsATask;
  const std::size_t grain = kPairsATask / std::clamp<std::size_t>(others.size(), 1, kPairsATask);
  // Parts are the outer loop, so that the moving codes stay in the cache.
  parallel_for(own.size() * parts, grain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t task = begin; task < end; ++task) {
      const std::size_t i = task % own.size(), first = task / own.size() * kPairsATask;
      bool is_fixed = false;
      for (std::size_t j = first; j < std::min(first + kPairsATask, others.size()); ++j) {
        if (order(own[i], others[j]) >= int(ties(i, j))) continue;
        if (!is_fixed) Aligner::of_this_thread().fix(own[i]);
        is_fixed = true;
        const Similarity found = align(own[i], others[j]).similarity;
        store(i, j, found.in_doubt ? NAN : found.value);
      }
    }
  });
}

}  // namespace

void similarities(Codes rows, Codes columns, float* out) {
  const std::size_t width = columns.size();
  const auto by_row = [=](std::size_t i, std::size_t j, float value) {
    out[i * width + j] = value;
  };
  if (std::equal(rows.begin(), rows.end(), columns.begin(), columns.end())) {
    // The index breaks ties, so that one task writes both cells of a pair.
    score_as_fixed(rows, columns, std::less_equal{},
                   [=](std::size_t i, std::size_t j, float value) {
                     out[i * width + j] = out[j * width + i] = value;
                   });
    return;
  }
  const auto always = [](std::size_t, std::size_t) { return true; };
  score_as_fixed(rows, columns, always, by_row);
  score_as_fixed(columns, rows, std::not_fn(always),
                 [=](std::size_t j, std::size_t i, float value) { by_row(i, j, value); });
}

Explanation explain(const std::uint8_t* first, const std::uint8_t* second) {
  const bool swapped = order(first, second) > 0;
  if (swapped) std::swap(first, second);
  Aligner::of_this_thread().fix(first);
  const bool reversed = align(first, second).reversed;
  Explanation explanation;
  explanation.first_moves = swapped != reversed;
  explanation.alignment = Aligner::of_this_thread(reversed).explain(explanation.agreement);
  return explanation;
}

}  // namespace palmcore
