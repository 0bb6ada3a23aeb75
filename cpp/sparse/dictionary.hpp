// Atoms rescaled to unit length, so that the solver never sees the scale of a problem.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "base/buffer.hpp"
#include "base/view.hpp"
#include "sparse/kernels.hpp"

namespace palmcore {

// Writes a row divided by its length and returns the length; a negligible row gives zeros and 0.
// `out` is padded with zeros to whole lines of floats. Throws if the row is not finite.
template <class T>
double unit_row(MatrixView<const T> matrix, std::size_t row, const char* name, double* out);

// A unit atom's share of a solution.
struct Term {
  std::uint32_t atom;
  double coefficient;
};

// Shared by all signals. A single-precision image of the atoms finds candidates; whatever enters a
// solution or a proof is read from the caller's array.
class Dictionary {
 public:
  template <class T>
  explicit Dictionary(MatrixView<const T> atoms);

  std::size_t size() const { return lengths_.size(); }
  std::size_t features() const { return features_; }
  std::size_t stride() const { return round_up(features_, kLineFloats); }
  double length(std::size_t atom) const { return lengths_[atom]; }
  double longest() const { return longest_; }
  // What a unit of the unit atom adds to the l1 norm, the longest atom's being 1.
  double cost(std::size_t atom) const { return longest_ / lengths_[atom]; }
  double highest_cost() const { return highest_cost_; }
  bool usable(std::size_t atom) const { return atom < size() && lengths_[atom] > 0; }
  void read_unit_atom(std::size_t atom, double* out) const;

  // Every index, padded to whole lines with atoms that are too dear ever to be chosen.
  const std::vector<std::uint32_t>& all() const { return all_; }
  PackedAtoms packed() const { return {values_.data(), costs_.data(), stride()}; }
  static constexpr float kUnaffordable = 1e30f;

 private:
  std::variant<MatrixView<const float>, MatrixView<const double>> source_;
  std::size_t features_;
  std::vector<double> lengths_;
  std::vector<std::uint32_t> all_;
  std::vector<float> costs_;
  Buffer<float> values_;
  double longest_ = 0, highest_cost_ = 1;
};

}  // namespace palmcore
