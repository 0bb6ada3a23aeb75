#include "codes/distance.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace palmcore::codes {

Distance make_distance(Measure measure, const Shape& shape, int shift,
                       const std::vector<float>& weights) {
  struct Needs {
    int planes, weights;
  };
  constexpr Needs kNeeds[] = {{1, 1}, {3, 3}, {3, 1}, {4, 2}, {6, 5}, {2, 2}, {12, 1}};
  const Needs needs = kNeeds[int(measure)];
  if (shape.planes % needs.planes || std::ssize(weights) != needs.weights) {
    throw std::invalid_argument("the measure does not fit the planes or the weights");
  }
  if (shift < 0 || shift > shape.rows / 4) {
    throw std::invalid_argument("a code shifts by at most a quarter of its side");
  }
  Distance distance{measure, shape, shift, {}};
  std::copy(weights.begin(), weights.end(), distance.weights);
  return distance;
}

void similarities(const Distance& distance, Codes probes, Codes references, float* scores) {
  const DistanceKernels& kernels = active_code_distance_kernels();
  const std::size_t words = distance.shape.words, shifts = 2 * distance.shift + 1;
  // Costly codes get low tiles, so that an interrupt is seen in time.
  const std::size_t height = words * shifts * shifts > 1'000'000 ? 8 : kTileProbes;
  const std::size_t across = (references.count + kTileReferences - 1) / kTileReferences;
  const std::size_t down = (probes.count + height - 1) / height;

  parallel_for(down * across, 1, [&](std::size_t task, std::size_t) {
    const std::size_t row = task / across * height, col = task % across * kTileReferences;
    thread_local Scratch<std::uint32_t> memory;
    kernels.compare(distance, {{probes.words + row * words, std::min(height, probes.count - row)},
                               {references.words + col * words,
                                std::min(kTileReferences, references.count - col)},
                               scores + row * references.count + col,
                               references.count,
                               memory.at_least(kScratchCodes * words)});
  });
}

}  // namespace palmcore::codes
