// The probe's side of a search: which sketch bits to read, in each pose.
#pragma once

#include <cstddef>
#include <cstdint>

#include "search/poses.hpp"

namespace palmcore {

// A view of the probe's features, on the sketches' grid and in a border for the shifts.
struct Levels {
  static constexpr int kSide = kCoarseSide + 2 * kMostShift;
  static constexpr int kMost = 100;

  Levels(const Features& features, const View& view);

  static int place(Site site) {
    return (site.orientation * kSide + site.y + kMostShift) * kSide + site.x + kMostShift;
  }

  std::int16_t values[kOrientations * kSide * kSide + ShiftRun::kLongest];  // In the high byte.
};

// What each sketch bit adds to the probe's level there. All palms have their main lines in much the
// same places, so agreeing with a bit that most sketches have says little.
struct Surprise {
  static constexpr int kMost = 127 - Levels::kMost;

  // `set_bits[plane]` of `count` sketches have that bit.
  Surprise(const int* set_bits, int count);

  std::int16_t tags[kSketchBits];  // In the high byte, above the plane's number in its quadrant.
};

std::size_t ranking_count(const View& view);
void make_rankings(const Features& features, const View& view, const Surprise& surprise,
                   Ranking* rankings);

std::size_t ends_count(const View& view);
void copy_ends(const View& view, const Ranking* rankings, Ends* ends);

// Where one view of a probe is kept.
struct RankedView {
  Ranking* rankings;
  Ends* ends;

  Query query(const Plan& plan) const {
    return {rankings, ends, plan.steps.data(), plan.windows.data(), int(plan.steps.size())};
  }
};

}  // namespace palmcore
