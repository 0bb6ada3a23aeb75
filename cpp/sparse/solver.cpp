#include "sparse/solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace palmcore {
namespace {

// Each step down the path multiplies lam by about this much.
constexpr double kDescentStep = 0.3, kExactStep = 0.5, kSearchStep = 0.1;
constexpr int kSteeredRounds = 16;

}  // namespace

L1Solver::L1Solver(const Dictionary& dictionary, double tolerance, Rounding rounding)
    : dictionary_(dictionary),
      kernels_(active_sparse_kernels()),
      tolerance_(tolerance),
      rounding_(std::move(rounding)),
      working_(dictionary),
      descent_(dictionary, working_),
      active_(dictionary),
      residual_(dictionary.stride()),
      atom_(dictionary.stride()) {}

double L1Solver::dot(const double* a, const double* b) const {
  return kernels_.dot(a, b, round_up(dictionary_.features(), kLineDoubles));
}

// Below it the penalty is lost in rounding.
double L1Solver::least_lam() const { return 1e-13 / dictionary_.highest_cost(); }

// Lowers the penalty towards `lam`, or the residual towards `radius`, for as long as coordinate
// descent keeps up. Returns the penalty reached.
double L1Solver::descend_path(const double* signal, double lam, double radius) {
  signal_ = signal;
  rounds_left_ = 1000 + 50 * std::ptrdiff_t(std::min(dictionary_.size(), dictionary_.features()));
  double reached = descent_.reset(signal);
  const double lowest = std::max(lam, 1e-5 * reached);  // Single precision goes no further.
  do {
    const double step = std::max(kDescentStep, radius / descent_.residual_norm());
    reached = std::max(lowest, reached * step);
    descent_is_fast_ = descent_.descend(reached, reached / 50);
  } while (descent_is_fast_ && reached > lowest && descent_.residual_norm() > 1.5 * radius);
  return reached;
}

void L1Solver::hand_over(double lam) {
  active_.reset(signal_);
  for (Term term : descent_.terms()) active_.adopt(term);
  active_.settle(lam);
}

// Scans every atom and admits those that improve the solution. Returns false if none does.
bool L1Solver::improve() {
  const double lam = active_.lam(), most = working_.scan(active_.residual(), lam);
  lagging_ = most > 3 * lam;
  bool improved = false;
  if (most > working_.rounding()) {
    const std::size_t wanted =
        std::min<std::size_t>(dictionary_.features() * 3 / 2, 512) + kLineFloats;
    working_.clear();
    working_.recruit(wanted);
    for (std::size_t place = working_.size(); place-- > 0;) {
      if (active_.contains(working_.atoms()[place])) working_.remove(place);
    }
    // Far from the solution, the atoms outside the working set soon matter more than those left.
    const double enough = most < lam / 10 ? 0 : most / 32;
    for (std::size_t left = 4 * wanted; left > 0 && working_.size() > 0; --left) {
      const auto [place, excess] = working_.worst(active_.residual(), lam);
      active_.dropped().clear();
      if (excess <= enough || !active_.admit(working_.atoms()[place])) break;
      improved = true;
      working_.remove(place);
      for (std::uint32_t atom : active_.dropped()) working_.add(atom);
    }
    if (improved) return true;
    working_.scan(active_.residual(), lam);
  }
  for (std::uint32_t atom : working_.borderline()) improved |= active_.admit(atom);
  return improved;
}

// Improves until the path is near enough to go on: from afar, each step admits the wrong atoms.
bool L1Solver::catch_up() {
  if (!improve()) return false;
  while (lagging_ && --rounds_left_ > 0 && improve()) continue;
  return true;
}

// Returns whether the active set now holds the lasso's solution for its lam.
bool L1Solver::optimise() {
  for (; rounds_left_ > 0; --rounds_left_) {
    if (!improve()) return true;
  }
  working_.scan(active_.residual(), active_.lam());
  return false;
}

// The least penalty, from `lam` up, for which the residual just scanned is a feasible dual point.
double L1Solver::feasible_lam(const double* residual, double lam) {
  for (std::uint32_t atom : working_.borderline()) {
    dictionary_.read_unit_atom(atom, atom_.data());
    lam = std::max(lam, std::abs(dot(atom_.data(), residual)) / dictionary_.cost(atom));
  }
  return lam;
}

// A lower bound on the lasso's objective, from the residual just scanned at `lam` or above.
double L1Solver::lasso_bound(const double* residual, double lam) {
  const double scale = lam / feasible_lam(residual, std::max(lam, least_lam()));
  return std::max(0.0, scale * (dot(signal_, residual) - scale * dot(residual, residual) / 2));
}

// Rounds the terms, computes their residual afresh, and returns their l1 norm.
double L1Solver::measure(Solution& solution) {
  const std::size_t stride = dictionary_.stride();
  std::copy_n(signal_, stride, residual_.data());
  double norm = 0, magnitude = 0;
  for (Term term : solution.terms) {
    const double stored = rounding_(term);
    norm += std::abs(stored) * dictionary_.cost(term.atom);
    magnitude += std::abs(stored);
    dictionary_.read_unit_atom(term.atom, atom_.data());
    kernels_.add_scaled(residual_.data(), -stored, atom_.data(), stride, residual_.data());
  }
  // Huge terms that cancel leave a residual that is known only roughly.
  solution.residual_norm = std::sqrt(dot(residual_.data(), residual_.data())) + 0x1p-52 * magnitude;
  return norm;
}

void L1Solver::judge_lasso(Solution& solution, double penalty, double bound) const {
  solution.gap =
      std::max(0.0, solution.residual_norm * solution.residual_norm + 2 * (penalty - bound));
  solution.status = solution.gap <= tolerance_ ? L1Status::converged : L1Status::stalled;
}

L1Solver::Solution L1Solver::penalised(const double* signal, double lam) {
  Solution solution{{}, 0, 1, L1Status::converged};
  if (lam >= 1) return solution;
  const double last = std::max(lam, least_lam()), reached = descend_path(signal, last, 0);

  // Few atoms are solved exactly sooner than they are polished.
  const bool polish = descent_is_fast_ && reached == last && working_.size() > 32;
  for (int round = 0; polish && round < 6; ++round) {
    if (!descent_.descend(lam, std::max(tolerance_ / 8 / descent_.l1_norm(), 1e-9))) break;
    solution.terms = descent_.terms();
    const double penalty = lam * measure(solution);
    working_.scan(residual_.data(), lam);
    judge_lasso(solution, penalty, lasso_bound(residual_.data(), lam));
    if (solution.status == L1Status::converged) return solution;
    descent_.correct(residual_.data());
  }

  hand_over(reached);
  while (active_.lam() * kExactStep > last) {
    active_.settle(active_.lam() * kExactStep);
    catch_up();
  }
  active_.settle(last);
  // A second turn starts free of the rounding that built up in the first.
  for (int turn = 0; turn < 2; ++turn) {
    optimise();
    const double bound = lasso_bound(active_.residual(), lam);
    active_.settle(last);
    solution.terms = active_.terms(last);
    judge_lasso(solution, lam * measure(solution), bound);
    if (solution.status == L1Status::converged) break;
  }
  return solution;
}

// The lam at which the active atoms leave a residual of `radius`, or 0 if none does.
double L1Solver::lam_for(double radius) const {
  const double room = radius * radius - active_.misfit();
  return room > 0 ? std::sqrt(room / active_.spread()) : 0;
}

// Looks for the lam whose lasso solution has a residual of `radius`.
L1Solver::Solution L1Solver::constrained(const double* signal, double radius) {
  Solution solution{{}, 0, 1, L1Status::converged};
  if (radius >= 1) return solution;
  hand_over(descend_path(signal, least_lam(), radius));

  // Steering lam without solving each lasso saves most of the scans, but is not sure to converge.
  for (int round = 0; round < kSteeredRounds; ++round) {
    const double lam = active_.lam();
    active_.settle(std::min({std::max(lam_for(radius), lam * kExactStep), 2 * lam, 1.0}));
    if (!catch_up()) break;
    active_.settle(active_.lam());
  }

  const double allowed = radius + tolerance_;
  for (double low = 0, high = 2;; --rounds_left_) {
    const bool solved = optimise();
    const double* dual = active_.residual();
    const double lam = active_.lam(), length = std::sqrt(dot(dual, dual));
    const double bound = (dot(signal_, dual) - radius * length) / feasible_lam(dual, lam);
    active_.settle(lam);
    const double root = lam_for(radius);
    solution.terms = active_.terms(root);
    const double norm = measure(solution);
    solution.gap = norm > 0 ? std::clamp(1 - bound / norm, 0.0, 1.0) : 0;
    if (solution.gap <= tolerance_ && solution.residual_norm <= allowed) return solution;

    (length > radius ? high : low) = lam;
    if (!solved || high <= least_lam() || high - low <= 1e-14 * high || root == lam) {
      const bool beyond = solved && std::sqrt(active_.misfit()) > allowed + 1e-12;
      solution.status = beyond ? L1Status::infeasible : L1Status::stalled;
      return solution;
    }
    const double next = std::max(root, lam * kSearchStep);
    active_.settle(low < next && next < high ? next : (low + high) / 2);
  }
}

}  // namespace palmcore
