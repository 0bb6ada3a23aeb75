#include "dense/axis_operator.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "dense/blocks.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

// Multiplying by a few zeros costs less than starting a new run.
constexpr size_t kShortestGap = 4;

// Rewrites a row for folded images, in which the sum of a pair of rows takes the earlier place and
// their difference the later one.
template <class T>
void fold(T* row, size_t length, size_t mirror) {
  for (size_t i = mirror + 1 - length; 2 * i < mirror; ++i) {
    const T first = row[i];
    const bool symmetric = first == row[mirror - i];
    row[i] = symmetric ? first : 0;
    row[mirror - i] = symmetric ? 0 : first;
  }
}

template <class T>
bool is_mirrored(MatrixView<const T> matrix, size_t mirror) {
  for (size_t row = 0; row < matrix.rows; ++row) {
    const T* values = &matrix(row, 0);
    int asymmetric = 0, not_antisymmetric = 0;
    for (size_t i = mirror + 1 - matrix.cols; 2 * i < mirror; ++i) {
      asymmetric |= values[i] != values[mirror - i];
      not_antisymmetric |= values[i] != -values[mirror - i];
    }
    if (asymmetric && not_antisymmetric) return false;
  }
  return true;
}

template <class T>
void mark_nonzero(const T* __restrict row, size_t length, char* __restrict used) {
  for (size_t i = 0; i < length; ++i) used[i] |= row[i] != 0;
}

size_t find(const std::vector<char>& flags, size_t start, char value) {
  return std::min(std::string_view(flags.data(), flags.size()).find(value, start), flags.size());
}

// Rows in this order have much the same runs as their neighbours.
template <class T>
size_t start_of_last_run(const T* row, size_t length) {
  std::vector<char> used(length);
  mark_nonzero(row, length, used.data());
  size_t start = 0;
  for (size_t end = 0, col; (col = find(used, end, 1)) < length; end = find(used, col, 0)) {
    if (col - end >= kShortestGap) start = col;
  }
  return start;
}

}  // namespace

template <class T>
AxisOperator<T>::AxisOperator(MatrixView<const T> matrix, size_t group_size)
    : length_(matrix.cols),
      // A cosine transform mirrors about the middle, and a Fourier transform about column 0.
      mirror_(is_mirrored(matrix, length_ - 1) ? length_ - 1
              : is_mirrored(matrix, length_)   ? length_
                                               : 0) {
  const auto add_up = kernels_for<T>(active_block_kernels()).add_up;
  std::vector<T> folded(matrix.rows * length_);
  std::vector<std::pair<size_t, size_t>> order;
  for (size_t row = 0; row < matrix.rows; ++row) {
    T* values = &folded[row * length_];
    std::copy_n(&matrix(row, 0), length_, values);
    row_sums_.push_back(T(add_up(values, length_)));
    if (mirror_) fold(values, length_, mirror_);
    order.emplace_back(start_of_last_run(values, length_), row);
  }
  std::sort(order.begin(), order.end());
  taps_.reserve(folded.size());
  for (size_t first = 0; first < matrix.rows; first += group_size) {
    RowGroup group{};
    for (size_t i = 0; i < kMostGroupedRows; ++i) {
      group.rows[i] = order[std::min(first + i % group_size, matrix.rows - 1)].second;
    }
    add_group(folded, group, group_size);
  }
}

template <class T>
void AxisOperator<T>::add_group(const std::vector<T>& matrix, RowGroup group, size_t group_size) {
  const T* rows[kMostGroupedRows];
  for (size_t i = 0; i < kMostGroupedRows; ++i) rows[i] = &matrix[group.rows[i] * length_];
  std::vector<char> used(length_);
  for (size_t i = 0; i < group_size; ++i) mark_nonzero(rows[i], length_, used.data());
  for (size_t col = find(used, 0, 1); col < length_; col = find(used, runs_.back().end, 1)) {
    if (group.runs == 0 || col - runs_.back().end >= kShortestGap) {
      runs_.push_back({col, col});
      ++group.runs;
    }
    runs_.back().end = find(used, col, 0);
  }
  for (size_t run = runs_.size() - group.runs; run < runs_.size(); ++run) {
    const auto [begin, end] = runs_[run];
    const size_t at = taps_.size();
    taps_.resize(at + (end - begin) * group_size);
    for (size_t i = 0; i < group_size; ++i) {
      for (size_t col = begin; col < end; ++col) {
        taps_[at + (col - begin) * group_size + i] = rows[i][col];
      }
    }
  }
  groups_.push_back(group);
}

template <class T>
AxisOperatorView<T> AxisOperator<T>::view() const {
  return {length_, mirror_, groups_.size(), groups_.data(), runs_.data(), taps_.data()};
}

template class AxisOperator<float>;
template class AxisOperator<double>;

}  // namespace palmcore::dense
