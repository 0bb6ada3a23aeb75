// One signal at a time: coordinate descent down the lasso's path, then an exact finish.
#pragma once

#include <functional>
#include <vector>

#include "sparse/active_set.hpp"
#include "sparse/descent.hpp"
#include "sparse/pursuit.hpp"

namespace palmcore {

// The signal and the longest atom have length 1 here.
class L1Solver {
 public:
  struct Solution {
    std::vector<Term> terms;
    double gap, residual_norm;
    L1Status status;
  };
  // Gives a coefficient as the caller will store it. Verdicts are on the stored values.
  using Rounding = std::function<double(Term)>;

  L1Solver(const Dictionary& dictionary, double tolerance, Rounding rounding);

  Solution penalised(const double* signal, double lam);
  Solution constrained(const double* signal, double radius);

 private:
  double dot(const double* a, const double* b) const;
  double least_lam() const;
  double descend_path(const double* signal, double lam, double radius);
  void hand_over(double lam);
  bool improve();
  bool catch_up();
  bool optimise();
  double feasible_lam(const double* residual, double lam);
  double lasso_bound(const double* residual, double lam);
  double measure(Solution& solution);
  void judge_lasso(Solution& solution, double penalty, double bound) const;
  double lam_for(double radius) const;

  const Dictionary& dictionary_;
  const SparseKernels& kernels_;
  const double tolerance_;
  const Rounding rounding_;
  WorkingSet working_;
  Descent descent_;
  ActiveSet active_;
  Buffer<double> residual_, atom_;
  const double* signal_ = nullptr;
  bool descent_is_fast_ = false;
  bool lagging_ = false;  // The last scan found the active set far from the solution.
  std::ptrdiff_t rounds_left_ = 0;
};

}  // namespace palmcore
