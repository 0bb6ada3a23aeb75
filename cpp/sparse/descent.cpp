#include "sparse/descent.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"

namespace palmcore {

Descent::Descent(const Dictionary& dictionary, WorkingSet& working)
    : dictionary_(dictionary),
      kernels_(active_sparse_kernels()),
      working_(working),
      residual_(dictionary.stride()),
      wide_residual_(dictionary.stride()) {}

double Descent::reset(const double* signal) {
  x_.clear();
  working_.clear();
  correct(signal);
  working_.scan(signal, 0);
  return working_.highest_lam();
}

void Descent::correct(const double* residual) {
  std::copy_n(residual, dictionary_.stride(), residual_.data());
  std::copy_n(residual, dictionary_.stride(), wide_residual_.data());
}

float Descent::sweep(double lam) {
  if (x_.size() * dictionary_.stride() > 65536) check_interrupt();
  return kernels_.sweep(working_.packed(), working_.atoms(), x_.size(), float(lam), x_.data(),
                        residual_.data());
}

void Descent::shed_zeros() {
  for (std::size_t place = x_.size(); place-- > 0;) {
    if (x_[place] != 0) continue;
    working_.remove(place);
    x_[place] = x_.back();
    x_.pop_back();
  }
}

bool Descent::descend(double lam, double precision) {
  // The scan that `reset` made still ranks the atoms if none has been taken.
  if (!x_.empty()) working_.scan(wide_residual_.data(), lam);
  working_.recruit(std::max<std::size_t>(32, 2 * x_.size()));
  x_.resize(working_.size());
  sweep(lam);
  float step = sweep(lam);
  shed_zeros();
  for (std::size_t left = 4 + x_.size() / 8; left > 0 && step > precision; --left) {
    step = sweep(lam);
  }
  shed_zeros();
  std::copy_n(residual_.data(), dictionary_.stride(), wide_residual_.data());
  return step <= precision;
}

double Descent::l1_norm() const {
  double norm = 0;
  for (double coefficient : x_) norm += std::abs(coefficient);
  return norm;
}

double Descent::residual_norm() const {
  return std::sqrt(
      kernels_.dot(wide_residual_.data(), wide_residual_.data(), dictionary_.stride()));
}

std::vector<Term> Descent::terms() const {
  std::vector<Term> terms(x_.size());
  for (std::size_t i = 0; i < x_.size(); ++i) terms[i] = {working_.atoms()[i], x_[i]};
  std::stable_sort(terms.begin(), terms.end(), [](Term a, Term b) {
    return std::abs(a.coefficient) > std::abs(b.coefficient);
  });
  return terms;
}

}  // namespace palmcore
