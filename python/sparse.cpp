#include <cstdlib>

#include "binding.hpp"
#include "sparse/pursuit.hpp"

namespace palmcore::python::sparse_bindings {
namespace {

// These come untouched from the system, and most of them stay so. numpy.zeros would release the
// GIL, which a binding may do only in without_gil: a daemon thread could end there.
template <class T>
Contiguous<T> zeros(std::size_t rows, std::size_t cols) {
  void* data = std::calloc(rows + !rows, (cols + !cols) * sizeof(T));
  if (!data) throw std::bad_alloc();
  const py::capsule owner(data, [](void* memory) { std::free(memory); });
  return Contiguous<T>({py::ssize_t(rows), py::ssize_t(cols)}, static_cast<T*>(data), owner);
}

template <class T>
py::tuple solve(Strided<T> atoms, Strided<T> signals, bool constrained, double level,
                double tolerance) {
  const auto dictionary = matrix_view(atoms), targets = matrix_view(signals);
  Contiguous<T> coefficients = zeros<T>(targets.rows, dictionary.rows);
  const auto count = py::ssize_t(targets.rows);
  Contiguous<double> gaps(count), residual_norms(count);
  Contiguous<std::uint8_t> statuses(count);
  const L1Problem problem{constrained ? L1Problem::Form::constrained : L1Problem::Form::penalised,
                          level, tolerance};
  const L1Results<T> results{coefficients.mutable_data(), gaps.mutable_data(),
                             residual_norms.mutable_data(),
                             reinterpret_cast<L1Status*>(statuses.mutable_data())};
  without_gil([&] { solve_l1(dictionary, targets, problem, results); });
  return py::make_tuple(coefficients, gaps, residual_norms, statuses);
}

template <class T>
void bind_type(py::module_& module) {
  module.def("solve", solve<T>, "atoms"_a.noconvert(), "signals"_a.noconvert(), "constrained"_a,
             "level"_a, "tolerance"_a);
}

void bind(py::module_& module) {
  module.attr("CONVERGED") = int(L1Status::converged);
  module.attr("INFEASIBLE") = int(L1Status::infeasible);
  bind_type<float>(module);
  bind_type<double>(module);
}

const Topic topic{"sparse", bind};

}  // namespace
}  // namespace palmcore::python::sparse_bindings
