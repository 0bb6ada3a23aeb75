#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "sparse/pursuit.hpp"
#include "tests/check.hpp"

using namespace palmcore;

namespace {

// One random signal, solved, with its residual worked out directly.
template <class T>
struct Solved {
  L1Status status;
  double l1_norm = 0, residual_square = 0, overlap = 0, signal_square = 0, correlation = 0;

  Solved(std::size_t count, std::size_t features, L1Problem problem) {
    std::mt19937 random(unsigned(count + features));
    std::vector<T> atoms(count * features), signal(features), x(count);
    for (auto* values : {&atoms, &signal}) {
      for (T& value : *values) value = T(int(random() % 2001) - 1000) / 1000;
    }
    if (count > 4) {  // A repeated atom and a zero one.
      std::copy_n(atoms.begin(), features, atoms.begin() + features);
      std::fill_n(atoms.begin() + 2 * features, features, T(0));
    }
    const auto D = contiguous_view<const T>(atoms.data(), count, features);
    double gap, residual_norm;
    solve_l1<T>(D, contiguous_view<const T>(signal.data(), 1, features), problem,
                {x.data(), &gap, &residual_norm, &status});

    std::vector<double> residual(signal.begin(), signal.end());
    for (std::size_t atom = 0; atom < count; ++atom) {
      l1_norm += std::abs(x[atom]);
      for (std::size_t i = 0; i < features; ++i) residual[i] -= double(x[atom]) * D(atom, i);
    }
    for (std::size_t i = 0; i < features; ++i) {
      residual_square += residual[i] * residual[i];
      overlap += residual[i] * signal[i];
      signal_square += double(signal[i]) * signal[i];
    }
    for (std::size_t atom = 0; atom < count; ++atom) {
      double product = 0;
      for (std::size_t i = 0; i < features; ++i) product += D(atom, i) * residual[i];
      correlation = std::max(correlation, std::abs(product));
    }
  }
};

template <class T>
void check_lasso(std::size_t count, std::size_t features, double lam) {
  const Solved<T> solved(count, features, {L1Problem::Form::penalised, lam, 1e-6});
  const double scale = lam / std::max(lam, solved.correlation);
  const double dual = scale * solved.overlap - scale * scale * solved.residual_square / 2;
  CHECK(solved.status == L1Status::converged);
  CHECK(solved.residual_square / 2 + lam * solved.l1_norm - dual <= 1e-6 * solved.signal_square);
}

}  // namespace

TEST(lasso_closes_the_duality_gap) {
  for (std::size_t count : {1, 7, 131}) {
    for (std::size_t features : {1, 9, 37}) {
      check_lasso<float>(count, features, 0.05);
      check_lasso<double>(count, features, 0.001);
    }
  }
  check_lasso<double>(71, 601, 0.5);     // Coordinate descent alone.
  check_lasso<double>(331, 275, 0.001);  // The active set outgrows its first allocation.
}

TEST(denoising_meets_its_radius_at_the_least_norm) {
  const double radius = 0.3;
  const Solved<double> solved(131, 21, {L1Problem::Form::constrained, radius, 1e-9});
  const double length = std::sqrt(solved.residual_square);
  CHECK(solved.status == L1Status::converged);
  CHECK(std::abs(length - radius) < 1e-8);
  CHECK(solved.l1_norm - (solved.overlap - radius * length) / solved.correlation < 1e-6);
}

TEST(basis_pursuit_fits_exactly_or_says_that_it_cannot) {
  const L1Problem exact{L1Problem::Form::constrained, 0, 1e-6};
  const Solved<double> wide(67, 13, exact), tall(5, 13, exact);
  CHECK(wide.status == L1Status::converged && wide.residual_square < 1e-20);
  CHECK(tall.status == L1Status::infeasible && tall.correlation < 1e-9);
}
