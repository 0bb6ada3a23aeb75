#include "binding.hpp"
#include "codes.hpp"
#include "matching/compare.hpp"
#include "matching/encoder.hpp"
#include "matching/mirror.hpp"
#include "matching/proof.hpp"

namespace palmcore::python::matching_bindings {
namespace {

// The encoder's work on one crop, whose arrays must outlive it.
class Encoding {
 public:
  Encoding(const Contiguous<std::uint8_t>& crop, const Contiguous<bool>& mask)
      : pixels_(crop.data()), on_palm_(reinterpret_cast<const std::uint8_t*>(mask.data())) {
    require(crop.size() == kCropSide * kCropSide && mask.size() == crop.size(),
            "a crop and its mask must be 128 x 128");
  }

  void run() { quality_ = encode(pixels_, on_palm_, code_); }

  py::tuple result() const {
    const Coverage& coverage = quality_.coverage;
    return py::make_tuple(
        py::bytes(reinterpret_cast<const char*>(code_), sizeof code_),
        py::make_tuple(coverage.usable, coverage.white, coverage.black, coverage.flat,
                       quality_.coarse_to_fine, quality_.fine_to_grain, quality_.unevenness,
                       quality_.steepness, quality_.repetition, quality_.drift,
                       quality_.smoothness));
  }

 private:
  const std::uint8_t *pixels_, *on_palm_;
  std::uint8_t code_[kFullCodeBytes];
  Quality quality_;
};

py::tuple encode_crop(const Contiguous<std::uint8_t>& crop, const Contiguous<bool>& mask) {
  Encoding encoding(crop, mask);
  without_gil([&] { encoding.run(); });
  return encoding.result();
}

py::list encode_crops(
    const std::vector<std::pair<Contiguous<std::uint8_t>, Contiguous<bool>>>& crops) {
  std::vector<Encoding> encodings;
  for (const auto& [crop, mask] : crops) encodings.emplace_back(crop, mask);
  without_gil([&] {
    for (Encoding& encoding : encodings) encoding.run();
  });
  py::list results;
  for (const Encoding& encoding : encodings) results.append(encoding.result());
  return results;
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

py::tuple evidence_of(const py::bytes& first, const py::bytes& second) {
  const PalmCode a = palm_code(first), b = palm_code(second);
  require(a.strokes() || b.strokes(), "one of the two codes must have strokes");
  Evidence found;
  float odds;
  without_gil([&] { odds = log_odds(found = evidence(a, b)); });
  return py::make_tuple(
      Contiguous<float>(found.measures.size(), found.measures.data()),
      Contiguous<std::int16_t>({kCoarseSide, kCoarseSide, kChartChannels}, found.chart.data()),
      odds);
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
  module.def("encode_each", encode_crops, "crops"_a.noconvert());
  module.def("similarities", compare_codes, "rows"_a, "columns"_a, "proven"_a);
  module.def("evidence", evidence_of, "first"_a, "second"_a);
  module.def("mirrored", mirror_code, "code"_a);
  module.def("explain", explain_codes, "first"_a, "second"_a);
}

const Topic topic{"matching", bind};

}  // namespace
}  // namespace palmcore::python::matching_bindings
