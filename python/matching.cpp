#include "binding.hpp"
#include "codes.hpp"
#include "matching/compare.hpp"
#include "matching/encoder.hpp"
#include "matching/mirror.hpp"

namespace palmcore::python {
namespace {

py::tuple encode_crop(const Contiguous<std::uint8_t>& crop, const Contiguous<bool>& mask) {
  require(crop.size() == kCropSide * kCropSide && mask.size() == crop.size(),
          "a crop and its mask must be 128 x 128");
  const std::uint8_t* pixels = crop.data();
  const auto* on_palm = reinterpret_cast<const std::uint8_t*>(mask.data());
  std::uint8_t code[kCodeBytes];
  Quality quality;
  without_gil([&] { quality = encode(pixels, on_palm, code); });
  const Coverage& coverage = quality.coverage;
  return py::make_tuple(py::bytes(reinterpret_cast<char*>(code), sizeof code),
                        py::make_tuple(coverage.usable, coverage.white, coverage.black,
                                       coverage.flat, quality.coarse_to_fine, quality.fine_to_grain,
                                       quality.unevenness, quality.repetition));
}

Contiguous<float> compare_codes(const py::tuple& rows, const py::tuple& columns) {
  const auto row_codes = code_pointers(rows), column_codes = code_pointers(columns);
  Contiguous<float> result({rows.size(), columns.size()});
  float* out = result.mutable_data();
  without_gil([&] { similarities(row_codes, column_codes, out); });
  return result;
}

py::tuple explain_codes(const py::bytes& first, const py::bytes& second) {
  const std::uint8_t *a = code_pointer(first), *b = code_pointer(second);
  Explanation found;
  without_gil([&] { found = explain(a, b); });
  Contiguous<int> places({kFineSide, kFineSide, 2});
  int* out = places.mutable_data();
  for (int cell = 0; cell < kFineCells; ++cell) {
    const Step place = found.alignment.place(cell % kFineSide, cell / kFineSide);
    out[2 * cell] = place.x;
    out[2 * cell + 1] = place.y;
  }
  return py::make_tuple(found.first_moves, places,
                        Contiguous<std::int8_t>({kFineSide, kFineSide}, found.agreement));
}

py::bytes mirror_code(const py::bytes& code) {
  std::uint8_t out[kCodeBytes];
  mirror(code_pointer(code), out);
  return {reinterpret_cast<char*>(out), sizeof out};
}

void bind(py::module_& module) {
  module.attr("CODE_BYTES") = kCodeBytes;
  module.def("encode", encode_crop, "crop"_a.noconvert(), "mask"_a.noconvert());
  module.def("similarities", compare_codes, "rows"_a, "columns"_a);
  module.def("mirrored", mirror_code, "code"_a);
  module.def("explain", explain_codes, "first"_a, "second"_a);
}

const Topic topic{"matching", bind};

}  // namespace
}  // namespace palmcore::python
