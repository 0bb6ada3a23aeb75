// Finds the sketches most like a probe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "search/poses.hpp"

namespace palmcore {

// The same sketches twice: one after another, and in the blocks of search/kernels.hpp.
struct Sketches {
  const std::uint8_t* rows;
  const std::uint8_t* blocks;
  std::size_t count;
};

// Writes as many whole blocks as `count` sketches need.
void slice_sketches(const std::uint8_t* rows, std::size_t count, std::uint8_t* blocks);

// For each probe, writes the indices of the best `length` sketches, best first, and their
// thorough votes. Ties go to the lower index. `length` is at most the number of sketches.
void shortlist(std::span<const std::uint8_t* const> packed_probes, Sketches sketches, Poses poses,
               std::size_t length, std::int64_t* indices, std::uint16_t* votes);

}  // namespace palmcore
