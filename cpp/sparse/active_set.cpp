#include "sparse/active_set.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.hpp"

namespace palmcore {
namespace {

constexpr double kDependent = 1e-24;   // A squared distance from the span that counts as none.
constexpr double kNegligible = 1e-14;  // Rounding, beside a signal of length 1.
constexpr double kSkew = 1e-11;        // The loss of orthogonality that is put up with.

}  // namespace

ActiveSet::ActiveSet(const Dictionary& dictionary)
    : dictionary_(dictionary),
      kernels_(active_sparse_kernels()),
      features_(round_up(dictionary.features(), kLineDoubles)),
      is_member_(dictionary.all().size()),
      atom_(dictionary.stride()) {
  reserve(std::min({dictionary.size(), dictionary.features(), std::size_t(255)}) + 1);
}

void ActiveSet::reserve(std::size_t capacity) {
  // An odd number of lines a row spreads a column over the cache's sets.
  const std::size_t stride = (features_ + round_up(capacity, kLineDoubles)) | kLineDoubles;
  constexpr std::size_t kVectors = 10;  // Seven, and three of scratch.
  const std::size_t count = kVectors + stride - features_;
  Buffer<double> storage(count * stride);
  std::fill_n(storage.data(), (kVectors + order_.size()) * stride, 0.0);
  for (std::size_t row = 0; stride_ && row < kVectors + order_.size(); ++row) {
    std::copy_n(&storage_[row * stride_], stride_, &storage[row * stride]);
  }
  storage_ = std::move(storage);
  stride_ = stride;
  double* next = storage_.data();
  for (double** vector : {&point_, &fit_, &slope_, &entering_, &removed_, &costs_, &witness_}) {
    *vector = next;
    next += stride;
  }
  scratch_ = next;
  rows_ = &storage_[kVectors * stride];
}

void ActiveSet::reset(const double* signal) {
  for (std::size_t slot : order_) is_member_[members_[slot].atom] = false;
  members_.clear();
  order_.clear();
  free_slots_.clear();
  dropped_.clear();
  std::fill(point_, scratch_, 0.0);
  std::copy_n(signal_ = signal, features_, point_);
}

void ActiveSet::poll_if_large() const {
  if (order_.size() * width() > 65536) check_interrupt();
}

// Gives the atom in `atom_` a slot, and leaves in `entering_` what the basis cannot express of it.
std::size_t ActiveSet::begin_entry(std::uint32_t atom, double sign) {
  poll_if_large();
  if (free_slots_.empty()) {
    if (features_ + members_.size() == stride_) reserve(2 * members_.size());
    free_slots_.push_back(members_.size());
    members_.emplace_back();
  }
  const std::size_t slot = free_slots_.back();
  free_slots_.pop_back();
  members_[slot] = {atom, sign};
  costs_[slot] = dictionary_.cost(atom);

  std::fill_n(entering_, width(), 0.0);
  kernels_.add_scaled(entering_, sign, atom_.data(), features_, entering_);
  entering_[features_ + slot] = -1;
  kernels_.deflate(rows(), 0, features_, entering_, entering_);
  const double skew = kernels_.dot(entering_, witness_, features_), left = square(entering_);
  const bool spans_all = order_.size() == dictionary_.features();
  if (spans_all ? left > kSkew * kSkew : skew * skew > kSkew * kSkew * left || left < 1e-8) {
    kernels_.deflate(rows(), 0, features_, entering_, entering_);
  }
  if (spans_all || square(entering_) < kDependent) std::fill_n(entering_, features_, 0.0);
  return slot;
}

void ActiveSet::finish_entry(std::size_t slot, double square_length) {
  double* row = rows_ + order_.size() * stride_;
  std::fill_n(row, stride_, 0.0);
  kernels_.add_scaled(row, 1 / std::sqrt(square_length), entering_, width(), row);
  kernels_.add_scaled(witness_, 1, row, features_, witness_);
  order_.push_back(slot);
  is_member_[members_[slot].atom] = true;
}

void ActiveSet::release(std::size_t slot) {
  point_[features_ + slot] = 0;
  free_slots_.push_back(slot);
}

// Leaves in `removed_` the direction that the basis loses.
void ActiveSet::drop(std::size_t slot) {
  const auto place = std::find(order_.begin(), order_.end(), slot);
  poll_if_large();
  BasisRows later = rows();
  later.values += std::size_t(place - order_.begin()) * stride_;
  later.count = std::size_t(order_.end() - place);
  kernels_.rotate_out(later, features_ + slot, scratch_, removed_);
  kernels_.add_scaled(witness_, -kernels_.dot(witness_, removed_, features_), removed_, features_,
                      witness_);
  order_.erase(place);
  is_member_[members_[slot].atom] = false;
  dropped_.push_back(members_[slot].atom);
  release(slot);
}

// Rewrites a vector without the slot that was just dropped.
void ActiveSet::eliminate(double* vector, std::size_t slot) const {
  const std::size_t column = features_ + slot;
  kernels_.add_scaled(vector, -vector[column] / removed_[column], removed_, width(), vector);
  vector[column] = 0;
}

void ActiveSet::adopt(Term term) {
  const auto [atom, coefficient] = term;
  if (order_.size() == dictionary_.features()) return;
  dictionary_.read_unit_atom(atom, atom_.data());
  const std::size_t slot = begin_entry(atom, std::copysign(1.0, coefficient));
  const double square_length = square(entering_);
  if (square_length < 1e-6) return release(slot);
  finish_entry(slot, square_length);
  point_[features_ + slot] = std::abs(coefficient);
}

bool ActiveSet::admit(std::uint32_t atom) {
  if (!dictionary_.usable(atom) || contains(atom)) return false;
  dictionary_.read_unit_atom(atom, atom_.data());
  const double product = kernels_.dot(atom_.data(), point_, features_);
  const double limit = lam_ * dictionary_.cost(atom);
  double excess = std::abs(product) - limit;
  if (!(excess > 1e-10 * limit + 1e-14 * std::sqrt(square(point_)))) return false;

  const std::size_t slot = begin_entry(atom, std::copysign(1.0, product));
  double *weights = point_ + features_, *rates = entering_ + features_;
  for (bool moved = false;; moved = true) {
    const double square_length = square(entering_);
    const bool independent = square_length >= kDependent;
    const double full_step =
        independent ? excess / square_length : std::numeric_limits<double>::infinity();
    const std::size_t blocker = kernels_.first_to_vanish(weights, rates, slots(), 1e-11);
    const double step = blocker < slots()
                            ? std::clamp(weights[blocker] / rates[blocker], 0.0, full_step)
                            : full_step;
    if (!std::isfinite(step)) {  // Only rounding can leave a dependent atom unblocked.
      release(slot);
      return moved;
    }
    kernels_.add_scaled(point_, -step, entering_, width(), point_);
    if (step == full_step) {
      finish_entry(slot, square_length);
      return true;
    }
    excess = std::max(0.0, excess - step * square_length);
    drop(blocker);
    eliminate(entering_, blocker);
  }
}

void ActiveSet::settle(double lam) {
  lam_ = lam;
  std::fill_n(std::copy_n(signal_, features_, fit_), slots(), 0.0);
  for (int pass = 0; pass < 2; ++pass) kernels_.deflate(rows(), 0, features_, fit_, fit_);
  std::fill_n(slope_, width(), 0.0);
  kernels_.deflate(rows(), features_, slots(), costs_, slope_);

  double *weights = point_ + features_, *rates = entering_ + features_;
  for (;;) {
    // Rounding left in an exact fit would drown the residual of a small lam.
    if (misfit() < kNegligible * kNegligible) std::fill_n(fit_, features_, 0.0);
    kernels_.add_scaled(weights, -1, fit_ + features_, slots(), rates);
    kernels_.add_scaled(rates, -lam, slope_ + features_, slots(), rates);
    const std::size_t blocker = kernels_.first_to_vanish(weights, rates, slots(), kNegligible);
    if (blocker == slots() || weights[blocker] >= rates[blocker]) break;
    kernels_.add_scaled(weights, -weights[blocker] / rates[blocker], rates, slots(), weights);
    drop(blocker);
    eliminate(fit_, blocker);
    eliminate(slope_, blocker);
  }
  kernels_.add_scaled(fit_, lam, slope_, width(), point_);
}

std::vector<Term> ActiveSet::terms(double lam) const {
  std::vector<Term> terms;
  terms.reserve(order_.size());
  for (std::size_t slot : order_) {
    const double weight = fit_[features_ + slot] + lam * slope_[features_ + slot];
    if (weight > kNegligible) terms.push_back({members_[slot].atom, members_[slot].sign * weight});
  }
  return terms;
}

}  // namespace palmcore
