#include "matching/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "matching/camera.hpp"

namespace palmcore {
namespace {

// A value for each coarse cell of the moving code.
using Plane = std::array<std::int16_t, kCoarseCells>;
using PalmMeasures = std::array<float, kPalmMeasures>;

// The cells of a palm fall into classes by their strokes, strongest first. These end each class.
constexpr float kClassEnds[] = {0.04f, 0.15f, 0.5f, 1};
constexpr int kClasses = std::size(kClassEnds);
// A smaller overlap in the camera's frame counts as this many cells.
constexpr int kLeastStillCells = 500;

// Combines the 3 x 3 cells around each. Rows run on into each other, which only blurs the edges.
template <class Combine>
Plane around(const Plane& plane, Combine combine) {
  const auto along = [&](const Plane& in, int step) {
    Plane out;
    for (int i = 0; i < step; ++i) {
      out[i] = combine(in[i], in[i], in[i + step]);
      out.end()[-1 - i] = combine(in.end()[-1 - i - step], in.end()[-1 - i], in.end()[-1 - i]);
    }
    for (int i = step; i < kCoarseCells - step; ++i)
      out[i] = combine(in[i - step], in[i], in[i + step]);
    return out;
  };
  return along(along(plane, 1), kCoarseSide);
}

Plane blurred(const Plane& plane) {
  return around(plane, [](int a, int b, int c) { return std::int16_t((a + 2 * b + c + 2) >> 2); });
}

Plane largest_near(const Plane& plane) {
  return around(plane, [](auto a, auto b, auto c) { return std::max(std::max(a, b), c); });
}

// One palm's strokes, in sixteenths of a level above the median.
struct Relief {
  static constexpr int kUnit = 16;
  Plane fine{}, coarse{};
  Plane creases{};          // Strong at both scales, which neither noise nor uneven light is.
  Plane broad{}, banded{};  // The creases blurred; and that, less their regional strength.

  Relief() = default;
  Relief(const Strokes& strokes, bool moves, const Overlay& laid, const Plane& shared) {
    for (int i = 0; i < kCoarseCells; ++i) {
      const auto* under = laid.meetings[i].fixed_cells;
      const int a = strokes.levels[moves ? i : under[0]], b = strokes.levels[moves ? i : under[1]];
      fine[i] = std::int16_t((a & 15) + (b & 15)), coarse[i] = std::int16_t((a >> 4) + (b >> 4));
    }
    for (int i = 0; i < kCoarseCells; ++i) {
      fine[i] = std::int16_t((fine[i] - 2 * kMedianLevel) * kUnit / 2 * shared[i]);
      coarse[i] = std::int16_t((coarse[i] - 2 * kMedianLevel) * kUnit / 2 * shared[i]);
      creases[i] = std::max<std::int16_t>(std::min(fine[i], coarse[i]), -kUnit);
    }
    broad = blurred(creases);
    const Plane regional = blurred(blurred(blurred(broad)));
    for (int i = 0; i < kCoarseCells; ++i) banded[i] = std::int16_t(broad[i] - regional[i]);
  }
};

// The sums over the cells that both palms show.
class Shared {
 public:
  explicit Shared(const Overlay& laid) {
    for (int i = 0; i < kCoarseCells; ++i) {
      const Meeting& meeting = laid.meetings[i];
      cells[i] = meeting.fine_count == 2, fine[i] = meeting.fine, coarse[i] = meeting.coarse;
    }
    count_ = std::max(product(cells, cells), 1);
  }

  float covariance(const Plane& a, const Plane& b) const {
    const float count = float(count_);
    return (float(product(a, b)) - float(product(a, cells)) * float(product(b, cells)) / count) /
           count;
  }
  float deviation(const Plane& a) const { return std::sqrt(std::max(covariance(a, a), 0.0f)); }
  float correlation(const Plane& a, const Plane& b) const {
    return covariance(a, b) / (deviation(a) * deviation(b) + 1e-3f);
  }

  struct ClassMeans {
    float level, fine, coarse, other;
  };

  // The means in each class of `own`. A level that straddles two classes is shared between them.
  std::array<ClassMeans, kClasses> by_class(const Plane& own, const Plane& other) const {
    using Tally = int __attribute__((vector_size(16)));
    enum { kCount, kFine, kCoarse, kOther };
    // Neighbours often share a level, so each of four has its own tallies and need not wait.
    Tally parts[4][kLevels] = {}, tallies[kLevels] = {};
    for (int i = 0; i < kCoarseCells; ++i) {
      const unsigned level = unsigned(own[i] + Relief::kUnit * kMedianLevel) / Relief::kUnit;
      if (cells[i]) parts[i % 4][level] += Tally{1, fine[i], coarse[i], other[i]};
    }
    for (int i = 0; i < 4 * kLevels; ++i) tallies[i % kLevels] += parts[i / kLevels][i % kLevels];
    std::array<ClassMeans, kClasses> means{};
    float begin = 0;
    for (int i = 0; i < kClasses; ++i) {
      const float end = kClassEnds[i] * float(count_);
      for (int level = kLevels - 1, above = 0; level >= 0; above += tallies[level--][kCount]) {
        const auto& tally = tallies[level];
        const float taken =
            std::min(float(above + tally[kCount]), end) - std::max(float(above), begin);
        if (taken <= 0) continue;
        const float weight = taken / float(tally[kCount]) / (end - begin);
        means[i].level += weight * float(tally[kCount] * level);
        means[i].fine += weight * float(tally[kFine]) / 2;
        means[i].coarse += weight * float(tally[kCoarse]);
        means[i].other += weight * float(tally[kOther]) / Relief::kUnit;
      }
      begin = end;
    }
    return means;
  }

  // The root mean square, in levels, of what stands out in `own` beyond anything near in `other`.
  float orphans(const Plane& own, const Plane& other) const {
    Plane excess = largest_near(other);
    for (int i = 0; i < kCoarseCells; ++i) {
      excess[i] = std::int16_t(std::max(own[i] - std::max<int>(excess[i], Relief::kUnit), 0));
    }
    return std::sqrt(float(product(excess, excess)) / float(count_)) / Relief::kUnit;
  }

  Plane cells, fine, coarse;

 private:
  int product(const Plane& a, const Plane& b) const {
    int sum = 0;
    for (int i = 0; i < kCoarseCells; ++i) sum += std::int16_t(a[i] * cells[i]) * b[i];
    return sum;
  }

  int count_;
};

// How the pair agrees, as seen from one palm's strokes.
PalmMeasures measure_palm(const Strokes& strokes, const Relief& own, const Relief& other,
                          const Shared& shared) {
  Mean patches[4 * kBlocks], all;
  for (int i = 0; i < kCoarseCells; ++i) {
    const int strength = std::max<int>(own.creases[i], 0) / 8;
    const Mean crease{strength * (shared.fine[i] + shared.coarse[i]), 3 * strength};
    patches[i / kCoarseSide / 4 * 8 + i % kCoarseSide / 4].add(crease);
    all.add(crease);
  }
  const auto f = shared.by_class(own.fine, other.fine),
             c = shared.by_class(own.coarse, other.coarse),
             b = shared.by_class(own.broad, other.broad);
  PalmMeasures measures{f[0].fine,
                        f[1].fine,
                        f[3].fine,
                        f[0].coarse,
                        f[0].other,
                        f[0].level,
                        f[1].level,
                        f[3].level,
                        c[0].fine,
                        c[3].fine,
                        c[0].coarse,
                        c[1].coarse,
                        c[3].coarse,
                        c[0].other,
                        c[0].level,
                        c[1].level,
                        b[0].fine,
                        b[1].fine,
                        b[3].fine,
                        b[0].coarse,
                        b[1].coarse,
                        b[0].other,
                        b[1].other,
                        b[0].level,
                        worst_area(patches, all.count / 3),
                        worst_area(patches, all.count / 10),
                        shared.orphans(own.fine, other.fine),
                        shared.orphans(own.coarse, other.coarse),
                        shared.orphans(own.creases, other.creases),
                        shared.correlation(own.fine, own.coarse),
                        shared.deviation(own.banded) / Relief::kUnit,
                        shared.deviation(own.broad) / Relief::kUnit};
  std::ranges::transform(strokes.looks, measures.end() - kLooks,
                         [](int look) { return float(look) / kStepsAnOctave; });
  return measures;
}

Measures measure_pair(Palm fixed, Palm moving, const Overlay& laid) {
  const Shared shared(laid);
  const Relief a = fixed.strokes ? Relief(*fixed.strokes, false, laid, shared.cells) : Relief();
  const Relief b = moving.strokes ? Relief(*moving.strokes, true, laid, shared.cells) : Relief();
  const bool both = fixed.strokes && moving.strokes;
  const Mean rigid =
      rigid_agreement(fixed.code, moving.code, camera_pose(fixed.strokes, moving.strokes));
  const float fine = laid.fine.value();
  const float still = float(rigid.sum) / float(std::max(rigid.count, kLeastStillCells));
  Measures measures{float(both),
                    fine,
                    laid.coarse.value(),
                    float(laid.coarse.count) / kCoarseCells,
                    still,
                    still / std::max(fine, 0.5f),
                    laid.worse_directions,
                    laid.worse_half_of_blocks,
                    laid.worst_third_of_patches,
                    shared.correlation(a.fine, b.fine),
                    shared.correlation(a.coarse, b.coarse),
                    shared.correlation(a.creases, b.creases),
                    shared.correlation(a.broad, b.broad),
                    shared.correlation(a.banded, b.banded),
                    shared.deviation(blurred(shared.fine)) / 2};
  const PalmMeasures first = fixed.strokes ? measure_palm(*fixed.strokes, a, b, shared)
                                           : measure_palm(*moving.strokes, b, a, shared);
  const PalmMeasures second = both ? measure_palm(*moving.strokes, b, a, shared) : first;
  for (int i = 0; i < kPalmMeasures; ++i) {
    measures[kPairMeasures + 2 * i] = std::min(first[i], second[i]);
    measures[kPairMeasures + 2 * i + 1] = std::max(first[i], second[i]);
  }
  return measures;
}

}  // namespace

Evidence gather_evidence(Palm fixed, Palm moving, const Alignment& alignment, const Overlay& laid) {
  return {measure_pair(fixed, moving, laid), draw_chart(fixed, moving, alignment)};
}

}  // namespace palmcore
