#include <pybind11/stl.h>

#include <cstring>
#include <optional>

#include "binding.hpp"
#include "dense/byte_gram.hpp"
#include "dense/centring.hpp"
#include "dense/distances.hpp"
#include "dense/eigen.hpp"
#include "dense/kernel_matrix.hpp"
#include "dense/separable.hpp"
#include "dense/wed.hpp"

namespace palmcore::python::dense_bindings {
namespace {

using namespace dense;
using std::size_t;

template <class T>
using Optional = std::optional<Contiguous<T>>;

// Calls use(array) with the array's own element type.
template <class Use>
auto typed(const py::array& array, Use use) {
  const auto as = [&]<class In>(In) { return use(py::reinterpret_borrow<Strided<In>>(array)); };
  if (Strided<float>::check_(array)) return as(float{});
  if (Strided<double>::check_(array)) return as(double{});
  require(Strided<std::uint8_t>::check_(array), "expected uint8, float32 or float64");
  return as(std::uint8_t{});
}

template <class T>
const T* values_of(const Optional<T>& vector, size_t count) {
  if (!vector) return nullptr;
  require(vector->ndim() == 1 && size_t(vector->size()) == count, "a vector has the wrong length");
  element_stride(*vector, 0);
  return vector->data();
}

template <class T>
Source<T> source(const py::array& array, const Optional<T>& offset = {}) {
  const auto rows = typed(array, [](const auto& in) { return Source<T>::of(matrix_view(in)); });
  require(rows.cols > 0, "the rows have no features");
  return rows.adjusted(values_of(offset, rows.cols));
}

template <class T>
void require_comparable(const Source<T>& rows, const Source<T>& references) {
  require(rows.cols == references.cols, "the numbers of features differ");
  require(references.rows > 0, "there are no rows to compare with");
}

template <class T>
std::vector<T> weights_from(const py::array& scale, size_t features) {
  require(scale.ndim() == 1 && size_t(scale.size()) == features, "scale has the wrong length");
  return inverse_scale(typed(scale, [&](const auto& in) {
    auto row = contiguous_view(in.data(), 1, features);
    row.col_stride = element_stride(in, 0);
    return Source<T>::of(row);
  }));
}

template <class T>
Contiguous<T> new_matrix(size_t rows, size_t cols) {
  const std::vector<py::ssize_t> shape{py::ssize_t(rows), py::ssize_t(cols)};
  const double size = double(rows) * double(cols);
  if (size < 1e5 || size > 1e15) return Contiguous<T>(shape);
  // NumPy aligns to 16 bytes, which would split every vector across two cache lines.
  Contiguous<T> room(py::ssize_t(rows * cols + 64 / sizeof(T)));
  return Contiguous<T>(shape, room.data() + -std::uintptr_t(room.data()) % 64 / sizeof(T), room);
}

// Allocates the result and runs fill(its memory) without the GIL.
template <class T, class Fill>
Contiguous<T> computed(size_t rows, size_t cols, Fill fill) {
  auto result = new_matrix<T>(rows, cols);
  T* out = result.mutable_data();
  without_gil([&] { fill(out); });
  return result;
}

template <class T, class Search>
py::tuple nearest(const Source<T>& probes, const Source<T>& means, size_t count, Search search) {
  require_comparable(probes, means);
  require(count >= 1 && count <= means.rows, "there are not that many means");
  auto indices = new_matrix<std::int64_t>(probes.rows, count);
  auto* first = indices.mutable_data();
  return py::make_tuple(indices, computed<T>(probes.rows, count, [&](T* distances) {
                          search(Nearest<T>{count, first, distances});
                        }));
}

template <class T>
void bind_products(py::module_& module) {
  module.def(
      "inner_products",
      [](const py::array& a, const Optional<T>& a_offset, bool a_turned, const py::array& b,
         const Optional<T>& b_offset, bool b_turned) {
        auto left = source<T>(a, a_offset), right = source<T>(b, b_offset);
        if (a_turned) left = left.transposed();
        if (b_turned) right = right.transposed();
        require(left.cols == right.cols && left.cols > 0, "the numbers of features differ");
        return computed<T>(left.rows, right.rows, [&](T* out) {
          inner_products<T>(left, right, Part::whole, out, require_finite<T>);
        });
      },
      "a"_a.noconvert(), "a_offset"_a.noconvert(), "a_turned"_a, "b"_a.noconvert(),
      "b_offset"_a.noconvert(), "b_turned"_a);
  module.def(
      "separable_transform",
      [](const py::array& images, const Contiguous<T>& left, const Contiguous<T>& right,
         bool standardize, unsigned magnitudes) {
        const auto image = typed(images, [](const auto& in) -> std::function<Source<T>(size_t)> {
          return [stack = stack_view(in)](size_t i) { return Source<T>::of(stack[i]); };
        });
        const auto down = matrix_view(left), across = matrix_view(right);
        require(left.size() > 0 && right.size() > 0 && left.shape(1) == images.shape(1) &&
                    right.shape(1) == images.shape(2),
                "the operators do not fit the images");
        require(magnitudes <= 2, "there is no such result");
        const auto result = SeparableResult(magnitudes);
        const size_t count = images.shape(0);
        return computed<T>(
            count, separable_result_size(down.rows, across.rows, result), [&](T* out) {
              separable_transform<T>(count, image, down, across, standardize, result, out);
            });
      },
      "images"_a.noconvert(), "left"_a.noconvert(), "right"_a.noconvert(), "standardize"_a,
      "magnitudes"_a);
}

template <class T>
void bind_kernels(py::module_& module) {
  module.def(
      "training_kernel",
      [](const py::array& rows, const Optional<T>& origin, bool turned, const Kernel& kernel,
         bool center) {
        auto in = source<T>(rows, origin);
        require_comparable(in, in);
        if (turned) in = in.transposed();
        Contiguous<double> means(py::ssize_t(center ? in.rows : 0));
        double* to = center ? means.mutable_data() : nullptr;
        return py::make_tuple(
            computed<T>(in.rows, in.rows, [&](T* out) { training_kernel(in, kernel, out, to); }),
            means);
      },
      "rows"_a.noconvert(), "origin"_a.noconvert(), "turned"_a, "kernel"_a, "center"_a);
  module.def(
      "test_kernel",
      [](const py::array& rows, const py::array& training, const Optional<T>& origin,
         const Kernel& kernel, const Optional<double>& training_means) {
        const auto a = source<T>(rows, origin), b = source<T>(training, origin);
        require_comparable(a, b);
        const double* means = values_of(training_means, b.rows);
        return computed<T>(a.rows, b.rows, [&](T* out) { test_kernel(a, b, kernel, means, out); });
      },
      "rows"_a.noconvert(), "training"_a.noconvert(), "origin"_a.noconvert(), "kernel"_a,
      "training_means"_a.noconvert());
}

template <class T>
void bind_wed(py::module_& module) {
  py::class_<WedIndex<T>>(module, "WedIndex")
      .def(py::init([](const py::array& means, const py::array& scale) {
             const auto rows = source<T>(means);
             require_comparable(rows, rows);
             auto weights = weights_from<T>(scale, rows.cols);
             WedIndex<T>* index = nullptr;
             without_gil([&] { index = new WedIndex<T>(rows, std::move(weights)); });
             return index;
           }),
           "means"_a.noconvert(), "scale"_a.noconvert(), py::keep_alive<1, 2>())
      .def(
          "search",
          [](const WedIndex<T>& index, const py::array& probes, size_t count) {
            const auto rows = source<T>(probes);
            return nearest(rows, index.means(), count, [&](auto out) { index.search(rows, out); });
          },
          "probes"_a.noconvert(), "count"_a);
  module.def(
      "wed_nearest",
      [](const py::array& probes, const py::array& means, const py::array& scale, size_t count) {
        const auto a = source<T>(probes), b = source<T>(means);
        auto weights = weights_from<T>(scale, b.cols);
        return nearest(a, b, count, [&](auto out) { wed_nearest(a, b, std::move(weights), out); });
      },
      "probes"_a.noconvert(), "means"_a.noconvert(), "scale"_a.noconvert(), "count"_a);
  module.def(
      "wed_distances",
      [](const py::array& probes, const py::array& means, const py::array& scale, bool direct) {
        const auto a = source<T>(probes), b = source<T>(means);
        require_comparable(a, b);
        const auto weights = weights_from<T>(scale, b.cols);
        return computed<T>(a.rows, b.rows, [&](T* out) {
          const Finish<T> keep = [](T*, size_t, size_t, size_t) {};
          if (direct) return direct_distances(a, b, weights.data(), out, keep);
          squared_distances<T>(a, b, weights.data(), 0, Part::whole, out, keep);
        });
      },
      "probes"_a.noconvert(), "means"_a.noconvert(), "scale"_a.noconvert(), "direct"_a);
}

template <class T>
void bind_eigen(py::module_& module, const char* capsule_name) {
  module.def(
      "largest_eigenpairs",
      [capsule_name](const py::capsule& routines, Contiguous<T>& matrix, size_t count) {
        const void* table = PyCapsule_GetPointer(routines.ptr(), capsule_name);
        if (!table) throw py::error_already_set();
        Lapack<T> lapack;
        std::memcpy(&lapack, table, sizeof lapack);
        const auto view = matrix_view(matrix);
        const size_t size = view.rows;
        require(view.cols == size && size <= kMaxEigenSize && count >= 1 && count <= size,
                "the matrix must be square, and have that many eigenvalues");
        Contiguous<T> values(static_cast<py::ssize_t>(count));
        T *in = matrix.mutable_data(), *first = values.mutable_data();
        return py::make_tuple(values, computed<T>(count, size, [&](T* vectors) {
                                largest_eigenpairs(lapack, in, size, count, first, vectors);
                              }));
      },
      "routines"_a, "matrix"_a.noconvert(), "count"_a);
}

// Each precision is a submodule. Its functions take uint8, float32 or float64 rows.
template <class T>
void bind_precision(py::module_ module, const char* capsule_name) {
  bind_products<T>(module);
  bind_kernels<T>(module);
  bind_wed<T>(module);
  bind_eigen<T>(module, capsule_name);
}

void bind(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const NotFinite&) {
      py::set_error(PyExc_FloatingPointError, "the result is not finite");
    }
  });
  module.attr("MAX_EIGEN_SIZE") = kMaxEigenSize;
  module.def(
      "force_folding",
      [](std::optional<bool> on) {
        set_folding(!on ? Folding::where_faster : *on ? Folding::always : Folding::never);
      },
      "on"_a);
  py::class_<Kernel>(module, "Kernel")
      .def(py::init([](unsigned kind, double gamma, double coef0, unsigned degree, double shift) {
        require(kind <= unsigned(KernelKind::sigmoid) && degree > 0, "there is no such kernel");
        return Kernel{KernelKind(kind), gamma, coef0, degree, shift};
      }));
  module.def(
      "column_moments",
      [](const py::array& matrix) {
        const auto rows = source<double>(matrix);
        require_comparable(rows, rows);
        return computed<double>(2, rows.cols,
                                [&](double* out) { column_moments(rows, out, out + rows.cols); });
      },
      "matrix"_a.noconvert());
  module.def(
      "suits_byte_gram",
      [](const py::array& rows) {
        return Strided<std::uint8_t>::check_(rows) &&
               suits_byte_gram(matrix_view(py::reinterpret_borrow<Strided<std::uint8_t>>(rows)));
      },
      "rows"_a.noconvert());
  module.def(
      "byte_gram",
      [](const Strided<std::uint8_t>& rows, const Contiguous<float>& origin) {
        const auto view = matrix_view(rows);
        const float* offset = values_of<float>(origin, view.cols);
        return computed<float>(view.rows, view.rows,
                               [&](float* out) { byte_gram(view, offset, out); });
      },
      "rows"_a.noconvert(), "origin"_a.noconvert());
  bind_precision<float>(module.def_submodule("float32"), "palmcore.lapack.float32");
  bind_precision<double>(module.def_submodule("float64"), "palmcore.lapack.float64");
}

const Topic topic{"dense", bind};

}  // namespace
}  // namespace palmcore::python::dense_bindings
