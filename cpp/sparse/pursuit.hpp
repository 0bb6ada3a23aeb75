// l1 sparse coding. Atoms and signals are rows.
#pragma once

#include <cstdint>

#include "base/view.hpp"

namespace palmcore {

struct L1Problem {
  enum class Form {
    penalised,    // min |y - D'x|^2 / 2 + level |x|_1
    constrained,  // min |x|_1 subject to |y - D'x| <= level
  };
  Form form;
  double level;
  // Bounds the duality gap, relative to |y|^2 / 2 (penalised) or to |x|_1 (constrained), and how
  // far a constrained residual may pass `level`, relative to |y|.
  double tolerance;
};

enum class L1Status : std::uint8_t { converged, stalled, infeasible };

// One row or value a signal. `coefficients` must start as zeros.
template <class T>
struct L1Results {
  T* coefficients;
  double* gaps;
  double* residual_norms;
  L1Status* statuses;
};

// An infeasible signal gets its least-squares fit of least l1 norm.
template <class T>
void solve_l1(MatrixView<const T> atoms, MatrixView<const T> signals, L1Problem problem,
              L1Results<T> results);

}  // namespace palmcore
