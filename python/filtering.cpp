#include "binding.hpp"
#include "filtering/orientation.hpp"

namespace palmcore::python::filtering_bindings {
namespace {

template <class Pixel>
Contiguous<std::uint8_t> map(const OrientationBank& bank, const Strided<Pixel>& images) {
  const auto view = stack_view(images);
  Contiguous<std::uint8_t> indices({view.count, view.first.rows, view.first.cols});
  std::uint8_t* out = indices.mutable_data();
  without_gil([&] { bank.map(view, out); });
  return indices;
}

void bind(py::module_& module) {
  module.attr("MAX_ANGLES") = kMaxAngles;
  module.attr("MAX_RADIUS") = kMaxFilterRadius;
  py::class_<OrientationBank>(module, "OrientationBank")
      .def(py::init(
          [](double alpha, double beta, int radius, int angles, bool zero_mean, bool dark) {
            return OrientationBank({alpha, beta, radius, angles, zero_mean}, dark);
          }))
      .def("map", map<std::uint8_t>, "images"_a.noconvert())
      .def("map", map<float>, "images"_a.noconvert())
      .def("map", map<double>, "images"_a.noconvert());
}

const Topic topic{"filtering", bind};

}  // namespace
}  // namespace palmcore::python::filtering_bindings
