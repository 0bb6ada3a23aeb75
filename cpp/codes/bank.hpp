// Any bank of square filters, folded over its four quadrants and rounded to 16 bits.
//
// A filter is the sum of four parts, each even or odd across the columns and down the rows. A part
// is one sum over a single quadrant. Most parts of most filters vanish, and mirror images share
// theirs, so six Gabor filters cost about as much as two would unfolded.
#pragma once

#include <cstdint>
#include <vector>

#include "base/view.hpp"

namespace palmcore::codes {

inline constexpr int kMaxFilters = 16, kMaxFilterSide = 63;
// Folded pixels lie [word][row], a vector each. This many rows hold a crop with its margins, and
// spread the words over the cache's sets.
inline constexpr int kFoldedRows = 213;

// Pairs of neighbouring taps, one under the other at the pitch of the output's rows. The first
// pair's pixels lie `below` and `above` vectors from the centre row's first word.
struct Run {
  int below, above, length;
};

// Parts of one parity and reach. Taps are [pair][part], two int16 in each.
struct PartGroup {
  bool odd_down;
  int parts, run_count;
  const Run* runs;
  const std::int32_t* taps;
};

struct Term {
  int part;
  bool negated;
};

struct Terms {
  int count;
  Term terms[4];
};

// Offset d stands for the pixels at d and -d - gap from the centre. Each folded row holds
// `even_words` sums from offset 0, then `odd_words` differences from offset 1 - gap.
struct BankView {
  int reach, gap, even_words, odd_words;
  int group_count, filter_count;
  const PartGroup* groups;
  const Terms* filters;
};

class FoldedBank {
 public:
  // Responses will be wanted in every `pitch`-th row.
  FoldedBank(StackView<const double> filters, int pitch);
  FoldedBank(const FoldedBank&) = delete;

  const BankView& view() const { return view_; }

 private:
  std::vector<std::vector<Run>> runs_;
  std::vector<std::vector<std::int32_t>> taps_;
  std::vector<PartGroup> groups_;
  std::vector<Terms> filters_;
  BankView view_;
};

}  // namespace palmcore::codes
