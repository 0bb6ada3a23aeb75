// Coordinate descent for the lasso, on working sets.
#pragma once

#include <vector>

#include "sparse/working_set.hpp"

namespace palmcore {

// Fast while the chosen atoms are far from dependent. As their number nears that of the features
// it crawls, so it gives up once its sweeps would cost more than solving on them exactly.
class Descent {
 public:
  Descent(const Dictionary& dictionary, WorkingSet& working);

  // Starts from zero. Returns roughly the least lam at which zero is the solution.
  double reset(const double* signal);
  // Recruits atoms and sweeps until no step passes `precision`. Returns false on giving up.
  bool descend(double lam, double precision);
  // Replaces the running residual, whose rounding builds up.
  void correct(const double* residual);

  double l1_norm() const;
  double residual_norm() const;
  // Largest first.
  std::vector<Term> terms() const;

 private:
  float sweep(double lam);
  void shed_zeros();

  const Dictionary& dictionary_;
  const SparseKernels& kernels_;
  WorkingSet& working_;
  std::vector<double> x_;  // In the working set's order.
  Buffer<float> residual_;
  Buffer<double> wide_residual_;
};

}  // namespace palmcore
