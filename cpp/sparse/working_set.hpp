// The few atoms nearest to breaking the optimality condition |atom . residual| <= lam * cost.
#pragma once

#include <cstdint>
#include <vector>

#include "sparse/dictionary.hpp"

namespace palmcore {

// An atom's excess is the left side of that condition less the right.
class WorkingSet {
 public:
  explicit WorkingSet(const Dictionary& dictionary);

  // Prices every atom in single precision, and returns the largest excess.
  double scan(const double* residual, double lam);
  // The bound on the last scan's error.
  double rounding() const { return rounding_ * residual_length_; }
  // After a scan with lam 0: roughly the least lam at which no atom is in excess.
  double highest_lam() const;
  // After a scan: the atoms that may be in excess, which includes those in a solution.
  std::vector<std::uint32_t> borderline() const;
  // After a scan: adds about `wanted` atoms, those with most excess, that are not yet here.
  void recruit(std::size_t wanted);

  struct Offender {
    std::size_t place;
    double excess;
  };
  // Prices these atoms alone. There must be some.
  Offender worst(const double* residual, double lam);

  std::size_t size() const { return size_; }
  const std::uint32_t* atoms() const { return atoms_.data(); }
  PackedAtoms packed() const { return {dictionary_.packed().values, costs_.data(), stride_}; }
  void add(std::uint32_t atom);
  // The last atom takes its place.
  void remove(std::size_t place);
  void clear();

 private:
  void load(const double* residual, double lam);

  const Dictionary& dictionary_;
  const SparseKernels& kernels_;
  const std::size_t stride_;
  const float rounding_;

  // The residual has unit length here, so that it cannot underflow; the rest is scaled to match.
  Buffer<float> residual_;
  double residual_length_ = 0;
  float lam_ = 0;
  std::vector<float> excess_;
  std::size_t worst_atom_ = 0;

  // Both are padded with atoms that are too dear to be chosen.
  std::vector<std::uint32_t> atoms_;
  std::vector<float> costs_;
  std::size_t size_ = 0;
  std::vector<std::uint32_t> recruits_;
};

}  // namespace palmcore
