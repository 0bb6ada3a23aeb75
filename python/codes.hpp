// Palm codes, as the bindings receive them.
#pragma once

#include <vector>

#include "binding.hpp"
#include "matching/code.hpp"

namespace palmcore::python {

inline const std::uint8_t* code_pointer(py::handle code) {
  require(PyBytes_Check(code.ptr()) && std::size_t(PyBytes_GET_SIZE(code.ptr())) == kCodeBytes,
          "a palm code must be the bytes that encoding gave");
  return reinterpret_cast<const std::uint8_t*>(PyBytes_AS_STRING(code.ptr()));
}

// A tuple cannot change, so it keeps its codes alive while the GIL is released.
inline std::vector<const std::uint8_t*> code_pointers(const py::tuple& codes) {
  std::vector<const std::uint8_t*> pointers;
  pointers.reserve(codes.size());
  for (py::handle code : codes) pointers.push_back(code_pointer(code));
  return pointers;
}

}  // namespace palmcore::python
