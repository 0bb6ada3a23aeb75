// The 4-connected components of both values of a mask, found by joining runs.
#pragma once

#include <cstdint>
#include <vector>

namespace palmcore::roi {

class Components {
 public:
  struct Run {
    int begin, end;  // cells of the mask, within one row
    int root;        // the component's first run, which holds its totals
    int area, frame_cells;
    bool set;
  };

  Components(const std::vector<std::uint8_t>& mask, int width, int height);

  const std::vector<Run>& runs() const { return runs_; }
  // Sets each hole that is smaller than `share` of the component around it.
  void fill_holes(float share);

 private:
  int find_root(int run);
  void join(int a, int b);
  void flatten();

  std::vector<Run> runs_;
};

}  // namespace palmcore::roi
