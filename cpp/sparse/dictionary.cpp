#include "sparse/dictionary.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>

#include "base/parallel.hpp"

namespace palmcore {
namespace {

template <class T>
void read_scaled(MatrixView<const T> matrix, std::size_t row, double factor, double* out) {
  for (std::size_t col = 0; col < matrix.cols; ++col) out[col] = factor * matrix(row, col);
  std::fill(out + matrix.cols, out + round_up(matrix.cols, kLineFloats), 0.0);
}

// Leaves the row in `scratch`, possibly rescaled.
template <class T>
double row_length(MatrixView<const T> matrix, std::size_t row, const char* name, double* scratch) {
  const auto length_scaled_by = [&](double factor) {
    read_scaled(matrix, row, factor, scratch);
    return std::sqrt(
        active_sparse_kernels().dot(scratch, scratch, round_up(matrix.cols, kLineDoubles)));
  };
  double length = length_scaled_by(1);
  if (length < 0x1p-400 || length > 0x1p400) {  // The squares left the range of a double.
    const double factor = length < 1 ? 0x1p600 : 0x1p-600;
    length = length_scaled_by(factor) / factor;
  }
  if (!std::isfinite(length)) {
    throw std::invalid_argument(std::string(name) + " must be finite, but row " +
                                std::to_string(row) + " holds NaN or infinity, or overflows");
  }
  return length < std::numeric_limits<double>::min() ? 0 : length;
}

}  // namespace

template <class T>
double unit_row(MatrixView<const T> matrix, std::size_t row, const char* name, double* out) {
  const double length = row_length(matrix, row, name, out);
  read_scaled(matrix, row, length > 0 ? 1 / length : 0, out);
  return length;
}

template <class T>
Dictionary::Dictionary(MatrixView<const T> atoms)
    : source_(atoms),
      features_(atoms.cols),
      lengths_(atoms.rows),
      all_(round_up(atoms.rows, kLineFloats)),
      costs_(all_.size(), kUnaffordable),
      values_(all_.size() * stride()) {
  const std::size_t width = stride();
  std::iota(all_.begin(), all_.end(), 0);
  std::fill(&values_[0] + size() * width, &values_[0] + all_.size() * width, 0.0f);
  parallel_for(size(), 1 + 65536 / width, [&](std::size_t begin, std::size_t end) {
    Buffer<double> unit(width);
    for (std::size_t atom = begin; atom < end; ++atom) {
      lengths_[atom] = unit_row(atoms, atom, "D", unit.data());
      std::copy_n(unit.data(), width, &values_[atom * width]);
    }
  });
  longest_ = *std::max_element(lengths_.begin(), lengths_.end());
  for (std::size_t atom = 0; atom < size(); ++atom) {
    if (!(cost(atom) < kUnaffordable)) lengths_[atom] = 0;
    if (!usable(atom)) continue;
    costs_[atom] = float(cost(atom));
    highest_cost_ = std::max(highest_cost_, cost(atom));
  }
}

void Dictionary::read_unit_atom(std::size_t atom, double* out) const {
  std::visit([&](auto atoms) { read_scaled(atoms, atom, 1 / lengths_[atom], out); }, source_);
}

template double unit_row(MatrixView<const float>, std::size_t, const char*, double*);
template double unit_row(MatrixView<const double>, std::size_t, const char*, double*);
template Dictionary::Dictionary(MatrixView<const float>);
template Dictionary::Dictionary(MatrixView<const double>);

}  // namespace palmcore
