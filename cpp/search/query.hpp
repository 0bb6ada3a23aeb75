// The probe's side of a search: which sketch bits to read, at which shifts.
#pragma once

#include <cstdint>

#include "search/kernels.hpp"

namespace palmcore {

struct Queries {
  explicit Queries(const std::uint8_t* packed_code);

  Query<kQuick> quick;
  Query<kThorough> thorough;
};

}  // namespace palmcore
