#include "dense/kernel_matrix.hpp"

#include "dense/blocks.hpp"
#include "dense/centring.hpp"
#include "dense/distances.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

template <class T>
void evaluate(const Source<T>& a, const Source<T>& b, const Kernel& kernel, Part part, T* out) {
  if (b.rows == 1 && a.rows > 1) return evaluate(b, a, kernel, part, out);  // A column is a row.
  const auto& functions = kernels_for<T>(active_kernel_functions());
  if (kernel.kind == KernelKind::gaussian) {
    return squared_distances<T>(a, b, nullptr, T(16 / kernel.gamma), part, out,
                                [&](T* values, size_t, size_t, size_t count) {
                                  functions.gaussian(values, count, kernel);
                                });
  }
  inner_products<T>(a, b, part, out, [&](T* values, size_t row, size_t col, size_t count) {
    if (kernel.kind == KernelKind::polynomial) functions.polynomial(values, count, kernel);
    require_finite(values, row, col, count);
    if (kernel.kind == KernelKind::sigmoid) functions.sigmoid(values, count, kernel);
  });
}

}  // namespace

template <class T>
void training_kernel(const Source<T>& rows, const Kernel& kernel, T* out, double* means) {
  // Such short sums cost less to repeat than to copy across the diagonal.
  if (kernel.kind == KernelKind::linear && !means && rows.cols <= 48) {
    return evaluate(rows, rows, kernel, Part::whole, out);
  }
  evaluate(rows, rows, kernel, Part::lower_triangle, out);
  complete_symmetric(out, rows.rows, means);
}

template <class T>
void test_kernel(const Source<T>& rows, const Source<T>& training, const Kernel& kernel,
                 const double* means, T* out) {
  evaluate(rows, training, kernel, Part::whole, out);
  if (means) center_rows(out, rows.rows, training.rows, means);
}

#define PALMCORE_INSTANTIATE(T)                                                \
  template void training_kernel(const Source<T>&, const Kernel&, T*, double*); \
  template void test_kernel(const Source<T>&, const Source<T>&, const Kernel&, const double*, T*);
PALMCORE_INSTANTIATE(float)
PALMCORE_INSTANTIATE(double)

}  // namespace palmcore::dense
