// The l1 solver's inner loops. Every length and stride is a whole number of cache lines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/isa.hpp"

namespace palmcore {

inline constexpr std::size_t kLineFloats = 16;
inline constexpr std::size_t kLineDoubles = 8;

// Unit atoms in single precision. `costs` follows the list of atoms that a kernel is given.
struct PackedAtoms {
  const float* values;
  const float* costs;
  std::size_t stride;
};

struct BasisRows {
  double* values;
  std::size_t count, width, stride;
};

struct SparseKernels {
  // excess[i] = |atom . residual| - lam * cost for atom which[i]. Returns the i of the largest.
  std::size_t (*price)(PackedAtoms atoms, const std::uint32_t* which, std::size_t count,
                       const float* residual, float lam, float* excess);
  // Lists the positions of about `wanted` of the largest values in (low, high], and never more.
  std::size_t (*shortlist)(const float* values, std::size_t count, float low, float high,
                           std::size_t wanted, std::uint32_t* positions);
  // One sweep of coordinate descent, which updates x and the residual. Returns the largest step.
  float (*sweep)(PackedAtoms atoms, const std::uint32_t* which, std::size_t count, float lam,
                 double* x, float* residual);

  double (*dot)(const double* a, const double* b, std::size_t length);
  // out = a + factor * b
  void (*add_scaled)(const double* a, double factor, const double* b, std::size_t length,
                     double* out);
  // For each row in turn: out -= (row[offset : offset + length] . probe) * row. `probe` may be
  // `out`, which makes this modified Gram-Schmidt.
  void (*deflate)(BasisRows rows, std::size_t offset, std::size_t length, const double* probe,
                  double* out);
  // Rotates the rows until only one is non-zero in `column`. That one goes to `removed` and the
  // others move up. The first row must be non-zero there. `scratch` holds 3 values a row.
  void (*rotate_out)(BasisRows rows, std::size_t column, double* scratch, double* removed);
  // The i with the least x[i] / rate[i] among rates above `floor`, or `length` if there is none.
  std::size_t (*first_to_vanish)(const double* x, const double* rate, std::size_t length,
                                 double floor);
};

PALMCORE_KERNEL_TABLE(SparseKernels, sparse_kernels)

}  // namespace palmcore
