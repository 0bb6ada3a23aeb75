#include "sparse/working_set.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"

namespace palmcore {

WorkingSet::WorkingSet(const Dictionary& dictionary)
    : dictionary_(dictionary),
      kernels_(active_sparse_kernels()),
      stride_(dictionary.stride()),
      // A product of unit vectors is summed in four lanes or more.
      rounding_(0x1p-23f * float(stride_ / 4 + 16)),
      residual_(stride_),
      excess_(dictionary.all().size()) {
  std::fill_n(residual_.data(), stride_, 0.0f);
}

void WorkingSet::load(const double* residual, double lam) {
  const std::size_t length = round_up(dictionary_.features(), kLineDoubles);
  residual_length_ = std::max(std::sqrt(kernels_.dot(residual, residual, length)), 1e-150);
  const double scale = 1 / residual_length_;
  for (std::size_t i = 0; i < length; ++i) residual_[i] = float(scale * residual[i]);
  lam_ = float(std::min(lam * scale, 2.0));
}

double WorkingSet::scan(const double* residual, double lam) {
  check_interrupt();
  load(residual, lam);
  worst_atom_ = kernels_.price(dictionary_.packed(), dictionary_.all().data(), excess_.size(),
                               residual_.data(), lam_, excess_.data());
  return excess_[worst_atom_] * residual_length_;
}

double WorkingSet::highest_lam() const {
  const float* costs = dictionary_.packed().costs;
  float highest = std::max(rounding_, excess_[worst_atom_] / costs[worst_atom_]);
  for (std::size_t atom = 0; atom < dictionary_.size(); ++atom) {
    if (excess_[atom] > highest) highest = std::max(highest, excess_[atom] / costs[atom]);
  }
  return highest * residual_length_;
}

std::vector<std::uint32_t> WorkingSet::borderline() const {
  std::vector<std::uint32_t> atoms;
  for (std::uint32_t atom = 0; atom < dictionary_.size(); ++atom) {
    if (excess_[atom] >= -rounding_ && dictionary_.usable(atom)) atoms.push_back(atom);
  }
  return atoms;
}

void WorkingSet::recruit(std::size_t wanted) {
  for (std::size_t place = 0; place < size_; ++place) {
    excess_[atoms_[place]] = -Dictionary::kUnaffordable;
  }
  recruits_.resize(wanted);
  const float most = std::max(excess_[worst_atom_], 0.0f) + rounding_;
  recruits_.resize(
      kernels_.shortlist(excess_.data(), excess_.size(), -lam_, most, wanted, recruits_.data()));
  // More atoms than are wanted may tie for the first place.
  if (recruits_.empty() && excess_[worst_atom_] > 0)
    recruits_.push_back(std::uint32_t(worst_atom_));
  for (std::uint32_t atom : recruits_) {
    if (dictionary_.usable(atom)) add(atom);
  }
}

WorkingSet::Offender WorkingSet::worst(const double* residual, double lam) {
  load(residual, lam);
  const std::size_t place = kernels_.price(packed(), atoms(), round_up(size_, kLineFloats),
                                           residual_.data(), lam_, excess_.data());
  return {std::min(place, size_ - 1), excess_[place] * residual_length_};
}

void WorkingSet::add(std::uint32_t atom) {
  if (size_ == atoms_.size()) {
    atoms_.resize(size_ + kLineFloats, 0);
    costs_.resize(size_ + kLineFloats, Dictionary::kUnaffordable);
  }
  atoms_[size_] = atom;
  costs_[size_++] = dictionary_.packed().costs[atom];
}

void WorkingSet::remove(std::size_t place) {
  --size_;
  atoms_[place] = atoms_[size_];
  costs_[place] = costs_[size_];
  costs_[size_] = Dictionary::kUnaffordable;
}

void WorkingSet::clear() {
  std::fill_n(costs_.begin(), size_, Dictionary::kUnaffordable);
  size_ = 0;
}

}  // namespace palmcore
