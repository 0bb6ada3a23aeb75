// The distance between two classic codes: the least, over shifts, of a mean over their overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/isa.hpp"
#include "codes/planes.hpp"

namespace palmcore::codes {

// What is counted in each cell. The distance is the sum of each count's share times its weight.
// An angle is three planes, in which neighbouring angles differ by one bit.
enum class Measure {
  hamming,     // Differing bits, in any number of planes.
  by_plane,    // Differing bits, in each of three planes.
  angle,       // Whether the angles differ.
  sided,       // Whether the angles differ, and whether they or the fourth planes do.
  two_angles,  // The angles are paired so that the nearer pair is nearest: whether that pair is at
               // least 1 and 2 steps apart, and whether the other is at least 1, 2 and 3.
  fragile,     // Signs and masks in turn: the share of differing signs within both masks, and
               // differing masks.
  area,        // Six planes and their dilations: cells that the other code's dilation lacks, in the
               // direction that has fewer.
};

inline constexpr int kMaxCounts = 5;

struct Distance {
  Measure measure;
  Shape shape;
  int shift;  // The most cells by which a code moves along each axis.
  float weights[kMaxCounts];
};

// Throws unless the measure, the shape and the weights fit each other.
Distance make_distance(Measure measure, const Shape& shape, int shift,
                       const std::vector<float>& weights);

// Contiguous codes.
struct Codes {
  const std::uint32_t* words;
  std::size_t count;
};

// Fills the contiguous matrix `scores` with one minus each distance.
void similarities(const Distance& distance, Codes probes, Codes references, float* scores);

inline constexpr std::size_t kTileProbes = 64, kTileReferences = 128;

struct Tile {
  Codes probes, references;
  float* scores;
  std::size_t stride;
  std::uint32_t* scratch;  // kScratchCodes codes
};

// The references in lanes and as nibbles, one vector of them shifted, a mask, and some probes.
inline constexpr std::size_t kScratchCodes = 3 * kTileReferences + 16 + 1 + 8;

struct DistanceKernels {
  void (*compare)(const Distance&, const Tile&);
};

}  // namespace palmcore::codes

namespace palmcore {
PALMCORE_KERNEL_TABLE(codes::DistanceKernels, code_distance_kernels)
}
