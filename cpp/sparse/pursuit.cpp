#include "sparse/pursuit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "base/parallel.hpp"
#include "sparse/solver.hpp"

namespace palmcore {
namespace {

template <class T>
void solve_rows(const Dictionary& dictionary, MatrixView<const T> signals, std::size_t begin,
                std::size_t end, L1Problem problem, L1Results<T> results) {
  Buffer<double> signal(dictionary.stride());
  double length = 0;
  const auto stored = [&](Term term) {
    const double value = term.coefficient * length / dictionary.length(term.atom);
    if (!(std::abs(value) <= std::numeric_limits<T>::max())) {
      throw std::invalid_argument("the coefficients overflow: Y is too large for D");
    }
    return T(value);
  };
  L1Solver solver(dictionary, problem.tolerance,
                  [&](Term term) { return stored(term) * dictionary.length(term.atom) / length; });

  for (std::size_t row = begin; row < end; ++row) {
    length = unit_row(signals, row, "Y", signal.data());
    L1Solver::Solution solution{{}, 0, 0, L1Status::converged};
    if (length > 0) {
      const double level = problem.level / length;
      solution = problem.form == L1Problem::Form::penalised
                     ? solver.penalised(signal.data(), level / dictionary.longest())
                     : solver.constrained(signal.data(), level);
    }
    T* coefficients = results.coefficients + row * dictionary.size();
    for (Term term : solution.terms) coefficients[term.atom] = stored(term);
    results.gaps[row] = solution.gap;
    results.residual_norms[row] = solution.residual_norm * length;
    results.statuses[row] = solution.status;
  }
}

}  // namespace

template <class T>
void solve_l1(MatrixView<const T> atoms, MatrixView<const T> signals, L1Problem problem,
              L1Results<T> results) {
  if (atoms.rows == 0 || atoms.cols == 0 || atoms.cols != signals.cols) {
    throw std::invalid_argument("D must not be empty, and must have as many columns as Y");
  }
  if (atoms.rows > 1u << 30) throw std::invalid_argument("D has more than 2^30 atoms");
  const Dictionary dictionary(atoms);
  const std::size_t grain = std::clamp<std::size_t>(signals.rows / 32, 1, 16);
  parallel_for(signals.rows, grain, [&](std::size_t begin, std::size_t end) {
    solve_rows(dictionary, signals, begin, end, problem, results);
  });
}

template void solve_l1(MatrixView<const float>, MatrixView<const float>, L1Problem,
                       L1Results<float>);
template void solve_l1(MatrixView<const double>, MatrixView<const double>, L1Problem,
                       L1Results<double>);

}  // namespace palmcore
