#include "roi/components.hpp"

#include <algorithm>
#include <cstring>

namespace palmcore::roi {

Components::Components(const std::vector<std::uint8_t>& mask, int width, int height) {
  int above = 0;
  for (int row = 0; row < height; ++row) {
    const int row_begin = int(runs_.size()), start = row * width, stop = start + width;
    for (int begin = start, end; begin < stop; begin = end) {
      const bool set = mask[begin];
      const void* change = std::memchr(&mask[begin], !set, stop - begin);
      end = change ? int(static_cast<const std::uint8_t*>(change) - mask.data()) : stop;
      const int index = int(runs_.size()), at_sides = (begin == start) + (end == stop);
      const int frame_cells = row == 0 || row == height - 1 ? end - begin : at_sides;
      runs_.push_back({begin, end, index, end - begin, frame_cells, set});
      if (row == 0) continue;
      while (runs_[above].end + width <= begin) ++above;
      for (int i = above; i < row_begin && runs_[i].begin + width < end; ++i) {
        if (runs_[i].set == set) join(i, index);
      }
    }
    above = row_begin;
  }
  flatten();
}

void Components::fill_holes(float share) {
  for (int i = 0; i < int(runs_.size()); ++i) {
    const Run& enclosed = runs_[i];
    if (enclosed.root != i || enclosed.frame_cells) continue;
    const Run& around = runs_[find_root(i - 1)];
    // A set component within a set one is an island in a hole that has just been filled.
    if (around.set && (enclosed.set || float(enclosed.area) < share * float(around.area)))
      join(i - 1, i);
  }
  flatten();
}

int Components::find_root(int run) {
  while (runs_[run].root != run) run = runs_[run].root = runs_[runs_[run].root].root;
  return run;
}

void Components::join(int a, int b) {
  const auto [kept, merged] = std::minmax({find_root(a), find_root(b)});
  if (kept == merged) return;
  runs_[merged].root = kept;
  runs_[kept].area += runs_[merged].area;
  runs_[kept].frame_cells += runs_[merged].frame_cells;
}

void Components::flatten() {
  for (Run& run : runs_) run.root = runs_[run.root].root;
}

}  // namespace palmcore::roi
