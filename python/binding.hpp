// What every binding shares. A binding views its arrays, allocates the result and makes one call
// without the GIL. Array arguments are declared `.noconvert()`, so none is ever copied unseen.
// All binding files are compiled as one unit, so each has a namespace of its own.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <functional>
#include <stdexcept>

#include "base/view.hpp"

namespace palmcore::python {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Strided = py::array_t<T, 0>;
template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

// A static Topic in a binding file adds the submodule `_core.<name>`.
struct Topic {
  Topic(const char* name, void (*bind)(py::module_&));
};

void without_gil(const std::function<void()>& call);

// std::invalid_argument reaches Python as palmcore.InputError.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class T, int Flags>
std::ptrdiff_t element_stride(const py::array_t<T, Flags>& array, int axis) {
  constexpr auto kSize = std::ptrdiff_t(sizeof(T));
  require(array.size() == 0 || (std::uintptr_t(array.data()) % alignof(T) == 0 &&
                                (array.shape(axis) == 1 || array.strides(axis) % kSize == 0)),
          "the array is not aligned in memory");
  return array.strides(axis) / kSize;
}

template <class T, int Flags>
MatrixView<const T> last_two_axes(const py::array_t<T, Flags>& array) {
  const int row_axis = int(array.ndim()) - 2;
  return {array.data(), std::size_t(array.shape(row_axis)), std::size_t(array.shape(row_axis + 1)),
          element_stride(array, row_axis), element_stride(array, row_axis + 1)};
}

template <class T, int Flags>
MatrixView<const T> matrix_view(const py::array_t<T, Flags>& array) {
  require(array.ndim() == 2, "expected an array with 2 dimensions");
  return last_two_axes(array);
}

template <class T, int Flags>
StackView<const T> stack_view(const py::array_t<T, Flags>& array) {
  require(array.ndim() == 3, "expected an array with 3 dimensions");
  return {last_two_axes(array), std::size_t(array.shape(0)), element_stride(array, 0)};
}

}  // namespace palmcore::python
