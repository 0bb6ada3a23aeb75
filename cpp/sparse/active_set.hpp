// The exact lasso solution on a changing set of atoms: Goldfarb and Idnani's dual method.
#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "sparse/dictionary.hpp"

namespace palmcore {

// Members are signed unit atoms with non-negative weights, each in a slot. Every vector here is a
// pair [features | slots]. The point is [residual | weights]. The basis rows have orthonormal
// features, and slots that cancel them, so adding a row to the point leaves the signal unchanged.
class ActiveSet {
 public:
  explicit ActiveSet(const Dictionary& dictionary);

  // Starts again, with no members. `signal` must outlive the solve.
  void reset(const double* signal);
  // Takes a rough coefficient as a warm start, unless the atom nearly repeats others. Call
  // `settle` afterwards.
  void adopt(Term term);
  // Moves to the minimum over the members for `lam`, dropping those whose weight reaches zero.
  void settle(double lam);
  // Brings in an atom that breaks the optimality condition, dropping members that it displaces.
  // Returns false, changing nothing, if the atom does not break it by more than rounding.
  bool admit(std::uint32_t atom);

  double lam() const { return lam_; }
  const double* residual() const { return point_; }
  bool contains(std::uint32_t atom) const { return is_member_[atom]; }
  // Atoms dropped since the caller last emptied this list.
  std::vector<std::uint32_t>& dropped() { return dropped_; }

  // After `settle`: on these members, |residual|^2 = misfit() + lam^2 * spread().
  double misfit() const { return square(fit_); }
  double spread() const { return square(slope_); }
  // After `settle`: the members' coefficients, extrapolated to `lam`.
  std::vector<Term> terms(double lam) const;

 private:
  struct Member {
    std::uint32_t atom;
    double sign;
  };

  std::size_t slots() const { return round_up(members_.size(), kLineDoubles); }
  std::size_t width() const { return features_ + slots(); }
  BasisRows rows() const { return {rows_, order_.size(), width(), stride_}; }
  double square(const double* vector) const { return kernels_.dot(vector, vector, features_); }
  void reserve(std::size_t capacity);
  void poll_if_large() const;
  std::size_t begin_entry(std::uint32_t atom, double sign);
  void finish_entry(std::size_t slot, double square_length);
  void release(std::size_t slot);
  void drop(std::size_t slot);
  void eliminate(double* vector, std::size_t slot) const;

  const Dictionary& dictionary_;
  const SparseKernels& kernels_;
  const std::size_t features_;
  const double* signal_ = nullptr;
  double lam_ = 0;

  std::vector<Member> members_;     // By slot.
  std::vector<std::size_t> order_;  // The slot that each basis row introduced.
  std::vector<std::size_t> free_slots_;
  std::vector<std::uint32_t> dropped_;
  std::vector<char> is_member_;

  std::size_t stride_ = 0;
  Buffer<double> atom_, storage_{0};
  // `witness_` lies in the span of the basis, and shows when a new row is not orthogonal to it.
  double *point_, *fit_, *slope_, *entering_, *removed_, *costs_, *witness_, *scratch_, *rows_;
};

}  // namespace palmcore
