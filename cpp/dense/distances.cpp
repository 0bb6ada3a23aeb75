#include "dense/distances.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "dense/blocks.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace palmcore::dense {
namespace {

using std::size_t;

std::atomic<Folding> folding{Folding::where_faster};

// AMD's processors add on units of their own, so the folded product runs a third faster there.
// Others share their units, and would run it slower. It also needs AVX-512's 32 registers.
bool folds_faster() {
#if defined(__x86_64__)
  static const bool is_amd = [] {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid(0, &eax, &ebx, &ecx, &edx) && ebx == signature_AMD_ebx;
  }();
  return is_amd && active_multiply_kernels().float32.lanes == 16;
#else
  return false;
#endif
}

bool should_fold(size_t rows, size_t features) {
  if (folding != Folding::where_faster) return folding == Folding::always;
  return folds_faster() && rows >= 512 && features >= 24;
}

// The squared norm plus twice what the folded product adds for this row, which then cancels.
template <class T>
T folded_norm(const T* row, size_t count) {
  double sum = 0;
  size_t k = 0;
  for (; k + 3 <= count; k += 3) {
    const T pair = row[k] + row[k + 1];
    sum += pair * pair + row[k + 2] * row[k + 2];
  }
  for (; k < count; ++k) sum += row[k] * row[k];
  return T(sum);
}

template <class T>
std::vector<T> squared_norms(const Source<T>& rows, bool folded) {
  std::vector<T> norms(rows.rows);
  const size_t group = std::min<size_t>(16, rows.rows);
  parallel_for(rows.rows, round_up((1 << 17) / rows.cols + 1, 16), [&](size_t begin, size_t end) {
    const Buffer<T> scratch(group * rows.cols);
    for (size_t row = begin; row < end; row += group) {
      const auto block = in_rows(rows.row_range(row, std::min(group, end - row)), scratch.data());
      for (size_t i = 0; i < block.rows; ++i) {
        const T norm = squared_norm(&block(i, 0), rows.cols);
        norms[row + i] = folded ? folded_norm(&block(i, 0), rows.cols) : norm;
      }
    }
  });
  return norms;
}

// Whether centring would save more than two bits, judging by a few rows. If not, rows can be
// multiplied in place.
template <class T>
bool far_from_zero(const Source<T>& rows, const std::vector<T>& centre) {
  const auto sum_of_squares = kernels_for<T>(active_block_kernels()).sum_of_squares;
  const T offset = sum_of_squares(centre.data(), rows.cols);
  std::vector<T> gaps(rows.cols);
  for (size_t i = 0; i < 4; ++i) {
    load(rows.adjusted(centre.data()).row_range(i * rows.rows / 4, 1), gaps.data(), rows.cols);
    if (offset > 3 * sum_of_squares(gaps.data(), rows.cols)) return true;
  }
  return false;
}

}  // namespace

void set_folding(Folding choice) { folding = choice; }

template <class T>
T squared_norm(const T* row, size_t count) {
  const T norm = kernels_for<T>(active_block_kernels()).sum_of_squares(row, count);
  if (!(norm < std::numeric_limits<T>::max() / 8)) throw NotFinite{};
  return norm;
}

template <class T>
std::vector<T> central_point(const Source<T>& rows) {
  const size_t samples = std::min<size_t>(rows.rows, 64);
  std::vector<T> point(rows.cols), scratch(rows.cols);
  for (size_t i = 0; i < samples; ++i) {
    const T* row = in_rows(rows.row_range(i * rows.rows / samples, 1), scratch.data()).data;
    const T share = 1 / T(i + 1);
    for (size_t j = 0; j < rows.cols; ++j) point[j] += (row[j] - point[j]) * share;
  }
  return point;
}

template <class T>
void direct_distances(const Source<T>& a, const Source<T>& b, const T* weights, T* out,
                      const Finish<T>& finish) {
  const auto direct = kernels_for<T>(active_multiply_kernels()).distances;
  parallel_for(a.rows, 24, [&](size_t begin, size_t end) {
    row_by_row<T>(
        a.row_range(begin, end - begin), b, out + begin * b.rows,
        [&](T* values, size_t row, size_t col, size_t count) {
          require_finite(values, row, col, count);
          finish(values, begin + row, col, count);
        },
        [&](const T* row, MatrixView<const T> others, T* to) { direct(row, others, weights, to); });
  });
}

template <class T>
void squared_distances(const Source<T>& a, const Source<T>& b, const T* weights, T scale, Part part,
                       T* out, const Finish<T>& finish) {
  const auto direct = kernels_for<T>(active_multiply_kernels()).distances;
  if (a.rows <= kFewRows) return direct_distances(a, b, weights, out, finish);

  const auto centre = central_point(b);
  const T* origin = weights || far_from_zero(b, centre) ? centre.data() : nullptr;
  const auto left = a.adjusted(origin, weights), right = b.adjusted(origin, weights);
  const auto folded = should_fold(std::min(a.rows, b.rows), a.cols)
                          ? kernels_for<T>(active_multiply_kernels()).folded
                          : nullptr;
  const bool same = part == Part::lower_triangle;
  const auto right_norms = squared_norms(right, folded),
             left_norms = same ? right_norms : squared_norms(left, folded);
  const auto& kernels = kernels_for<T>(active_distance_kernels());
  // What stays has lost at most 6 bits to cancellation in float, and 14 in double.
  constexpr T kRatio = sizeof(T) == 4 ? T(1) / 64 : T(1) / 16384;
  const auto to_distances = [&](T* values, size_t row, size_t col, size_t count) {
    const bool on_diagonal = same && row < col + count;
    if (on_diagonal) values[row - col] = 0;
    const size_t others = on_diagonal ? row - col : count;
    if (kernels.from_products(values, others, left_norms[row], &right_norms[col], kRatio,
                              scale * kRatio)) {
      const bool in_place = a.usable_in_place() && b.usable_in_place();
      std::vector<T> first(in_place ? 0 : a.cols), second(first.size());
      const T* own = in_rows(a.row_range(row, 1), first.data()).data;
      for (size_t j = 0; (j = kernels.next_within(values, j, others, -1)) < others; ++j) {
        direct(own, in_rows(b.row_range(col + j, 1), second.data()), weights, values + j);
      }
      if (a.cols > 64) check_interrupt();
    }
    finish(values, row, col, count);
  };
  inner_products<T>(left, right, part, out, to_distances, folded);
}

#define PALMCORE_INSTANTIATE(T)                                                              \
  template T squared_norm(const T*, size_t);                                                 \
  template std::vector<T> central_point(const Source<T>&);                                   \
  template void direct_distances(const Source<T>&, const Source<T>&, const T*, T*,           \
                                 const Finish<T>&);                                          \
  template void squared_distances(const Source<T>&, const Source<T>&, const T*, T, Part, T*, \
                                  const Finish<T>&);
PALMCORE_INSTANTIATE(float)
PALMCORE_INSTANTIATE(double)

}  // namespace palmcore::dense
