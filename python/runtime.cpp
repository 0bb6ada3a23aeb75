#include "base/isa.hpp"
#include "base/parallel.hpp"
#include "binding.hpp"

namespace palmcore::python::runtime_bindings {
namespace {

void bind(py::module_& module) {
  module.attr("MAX_THREADS") = kMaxThreads;
  module.def("thread_count", thread_count);
  module.def("set_thread_count", set_thread_count, "count"_a);
  module.def("set_processor_quota", set_processor_quota, "count"_a);
  module.def("set_isa", set_isa, "name"_a);
  module.def("active_isa", [] { return isa_name(active_isa()); });
  module.def("supported_isas", [] {
    py::list names;
    for (Isa isa : supported_isas()) names.append(isa_name(isa));
    return names;
  });
}

const Topic topic{"runtime", bind};

}  // namespace
}  // namespace palmcore::python::runtime_bindings
