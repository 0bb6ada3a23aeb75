#include <pybind11/stl.h>

#include <algorithm>
#include <initializer_list>
#include <string>

#include "binding.hpp"
#include "codes/coder.hpp"
#include "codes/distance.hpp"

namespace palmcore::python::codes_bindings {
namespace {

using namespace codes;
using Words = Contiguous<std::uint32_t>;

// `names` are in the order of the enumeration.
template <class Enum>
Enum named(const std::string& name, std::initializer_list<const char*> names) {
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "there is no such rule, morphology or measure");
  return Enum(found - names.begin());
}

std::unique_ptr<Coder> make_coder(const Strided<double>& filters, const std::string& rule,
                                  const std::string& morphology, std::vector<std::uint32_t> table,
                                  int weakest) {
  return std::make_unique<Coder>(
      stack_view(filters),
      Coding{named<Rule>(rule, {"signs", "pixel_signs", "extreme", "fragile", "phase", "ranks"}),
             named<Morphology>(morphology, {"none", "dilated", "opened_and_closed"}),
             std::move(table), weakest});
}

Distance distance_for(const Coder& coder, const std::string& measure, int shift,
                      const std::vector<float>& weights) {
  const auto names = {"hamming", "by_plane", "angle", "sided", "two_angles", "fragile", "area"};
  return make_distance(named<Measure>(measure, names), coder.shape(), shift, weights);
}

Words encode(const Coder& coder, const Strided<std::uint8_t>& crops) {
  const auto view = stack_view(crops);
  Words words({view.count, std::size_t(coder.shape().words)});
  std::uint32_t* out = words.mutable_data();
  without_gil([&] { coder.encode(view, out); });
  return words;
}

Codes codes_in(const Words& words, const Shape& shape) {
  const auto view = matrix_view(words);
  require(view.cols == std::size_t(shape.words), "the codes have another shape");
  return {view.data, view.rows};
}

Contiguous<float> compare(const Distance& distance, const Words& probes, const Words& references) {
  const Codes rows = codes_in(probes, distance.shape), cols = codes_in(references, distance.shape);
  Contiguous<float> scores({rows.count, cols.count});
  float* out = scores.mutable_data();
  without_gil([&] { similarities(distance, rows, cols, out); });
  return scores;
}

void bind(py::module_& module) {
  py::class_<Coder>(module, "Coder")
      .def(py::init(&make_coder))
      .def_property_readonly("shape",
                             [](const Coder& coder) {
                               const Shape& shape = coder.shape();
                               return py::make_tuple(shape.rows, shape.phases, shape.planes);
                             })
      .def("encode", encode, "crops"_a.noconvert());
  py::class_<Distance>(module, "Distance")
      .def(py::init(&distance_for))
      .def("compare", compare, "probes"_a.noconvert(), "references"_a.noconvert());
}

const Topic topic{"codes", bind};

}  // namespace
}  // namespace palmcore::python::codes_bindings
