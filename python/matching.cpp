#include "binding.hpp"
#include "codes.hpp"
#include "matching/compare.hpp"
#include "matching/encoder.hpp"
#include "matching/mirror.hpp"

namespace palmcore::python::matching_bindings {
namespace {

py::tuple encode_crop(const Contiguous<std::uint8_t>& crop, const Contiguous<bool>& mask) {
  require(crop.size() == kCropSide * kCropSide && mask.size() == crop.size(),
          "a crop and its mask must be 128 x 128");
  const std::uint8_t* pixels = crop.data();
  const auto* on_palm = reinterpret_cast<const std::uint8_t*>(mask.data());
  std::uint8_t code[kFullCodeBytes];
  Quality quality;
  without_gil([&] { quality = encode(pixels, on_palm, code); });
  const Coverage& coverage = quality.coverage;
  return py::make_tuple(
      py::bytes(reinterpret_cast<char*>(code), sizeof code),
      py::make_tuple(coverage.usable, coverage.white, coverage.black, coverage.flat,
                     quality.coarse_to_fine, quality.fine_to_grain, quality.unevenness,
                     quality.steepness, quality.repetition, quality.drift, quality.smoothness));
}

Contiguous<float> compare_codes(const py::tuple& rows, const py::tuple& columns, bool proven) {
  const auto row_codes = read_each(rows, palm_code), column_codes = read_each(columns, palm_code);
  Contiguous<float> result({rows.size(), columns.size()});
  float* out = result.mutable_data();
  without_gil([&] { similarities(row_codes, column_codes, out, proven); });
  return result;
}

py::tuple explain_codes(const py::bytes& first, const py::bytes& second) {
  const PalmCode a = palm_code(first), b = palm_code(second);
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

Contiguous<float> evidence_of(const py::bytes& first, const py::bytes& second) {
  const PalmCode a = palm_code(first), b = palm_code(second);
  require(a.strokes() || b.strokes(), "one of the two codes must have strokes");
  Evidence found;
  without_gil([&] { found = evidence(a, b); });
  return Contiguous<float>(found.size(), found.data());
}

py::bytes mirror_code(const py::bytes& code) {
  const PalmCode palm = palm_code(code);
  std::uint8_t out[kFullCodeBytes];
  mirror(palm, out);
  return {reinterpret_cast<char*>(out), palm.size};
}

void bind(py::module_& module) {
  module.attr("SIGN_BYTES") = kCodeBytes;
  module.attr("CODE_BYTES") = kFullCodeBytes;
  module.def("encode", encode_crop, "crop"_a.noconvert(), "mask"_a.noconvert());
  module.def("similarities", compare_codes, "rows"_a, "columns"_a, "proven"_a);
  module.def("evidence", evidence_of, "first"_a, "second"_a);
  module.def("mirrored", mirror_code, "code"_a);
  module.def("explain", explain_codes, "first"_a, "second"_a);
}

const Topic topic{"matching", bind};

}  // namespace
}  // namespace palmcore::python::matching_bindings
