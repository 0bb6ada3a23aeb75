// Palm codes, as the bindings receive them.
#pragma once

#include <vector>

#include "binding.hpp"
#include "matching/strokes.hpp"

namespace palmcore::python {

inline PalmCode palm_code(py::handle code) {
  const std::size_t size =
      PyBytes_Check(code.ptr()) ? std::size_t(PyBytes_GET_SIZE(code.ptr())) : 0;
  require(size == kCodeBytes || size == kFullCodeBytes,
          "a palm code must be the bytes that encoding gave");
  return {reinterpret_cast<const std::uint8_t*>(PyBytes_AS_STRING(code.ptr())), size};
}

// Every encoder's code begins with the signs.
inline const std::uint8_t* code_pointer(py::handle code) { return palm_code(code).bytes; }

// A tuple cannot change, so it keeps its codes alive while the GIL is released.
template <class Read>
auto read_each(const py::tuple& codes, Read read) {
  std::vector<decltype(read(codes))> all;
  all.reserve(codes.size());
  for (py::handle code : codes) all.push_back(read(code));
  return all;
}

inline std::vector<const std::uint8_t*> code_pointers(const py::tuple& codes) {
  return read_each(codes, code_pointer);
}

}  // namespace palmcore::python
