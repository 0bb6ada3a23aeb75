#include "matching/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "base/parallel.hpp"
#include "matching/aligner.hpp"
#include "matching/tuned.hpp"

namespace palmcore {
namespace {

constexpr std::size_t kPairsPerTask = 256;

// The order of their bytes picks the fixed code of a pair, which makes the result symmetric.
int order(PalmCode a, PalmCode b) {
  const int by_bytes = std::memcmp(a.bytes, b.bytes, std::min(a.size, b.size));
  return by_bytes ? by_bytes : int(a.size) - int(b.size);
}

struct Outcome {
  Similarity similarity;
  bool reversed;
};

// The thread's first aligner must already hold `fixed`.
Outcome align(PalmCode fixed, PalmCode moving) {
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
  const std::size_t parts = (others.size() + kPairsPerTask - 1) / kPairsPerTask;
  const std::size_t grain =
      kPairsPerTask / std::clamp<std::size_t>(others.size(), 1, kPairsPerTask);
  // Parts are the outer loop, so that the moving codes stay in the cache.
  parallel_for(own.size() * parts, grain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t task = begin; task < end; ++task) {
      const std::size_t i = task % own.size(), first = task / own.size() * kPairsPerTask;
      bool is_fixed = false;
      for (std::size_t j = first; j < std::min(first + kPairsPerTask, others.size()); ++j) {
        if (order(own[i], others[j]) >= int(ties(i, j))) continue;
        if (!is_fixed) Aligner::of_this_thread().fix(own[i]);
        is_fixed = true;
        const Similarity found = align(own[i], others[j]).similarity;
        store(i, j, found);
      }
    }
  });
}

// Returns the aligner that holds the pair's best alignment, and whether the first code moves there.
std::pair<Aligner&, bool> aligned(PalmCode first, PalmCode second) {
  const bool swapped = order(first, second) > 0;
  if (swapped) std::swap(first, second);
  Aligner::of_this_thread().fix(first);
  const bool reversed = align(first, second).reversed;
  return {Aligner::of_this_thread(reversed), swapped != reversed};
}

}  // namespace

void similarities(Codes rows, Codes columns, float* out, bool proven) {
  const auto by_row = [=, width = columns.size()](std::size_t i, std::size_t j, Similarity found) {
    out[i * width + j] = proven ? found.proven() : found.value;
  };
  const auto by_column = [=](std::size_t j, std::size_t i, Similarity found) {
    by_row(i, j, found);
  };
  if (std::ranges::equal(rows, columns)) {
    // The index breaks ties, so that one task writes both cells of a pair.
    score_as_fixed(rows, columns, std::less_equal{},
                   [=](std::size_t i, std::size_t j, Similarity found) {
                     by_row(i, j, found), by_column(i, j, found);
                   });
    return;
  }
  const auto always = [](std::size_t, std::size_t) { return true; };
  score_as_fixed(rows, columns, always, by_row);
  score_as_fixed(columns, rows, std::not_fn(always), by_column);
}

Explanation explain(PalmCode first, PalmCode second) {
  const auto [aligner, first_moves] = aligned(first, second);
  Explanation explanation;
  explanation.first_moves = first_moves;
  aligner.explain(explanation.alignment, explanation.agreement);
  return explanation;
}

Evidence evidence(PalmCode first, PalmCode second) {
  return aligned(first, second).first.evidence();
}

}  // namespace palmcore
