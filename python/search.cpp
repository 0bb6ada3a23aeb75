#include "base/buffer.hpp"
#include "binding.hpp"
#include "codes.hpp"
#include "search/kernels.hpp"
#include "search/shortlist.hpp"

namespace palmcore::python::search_bindings {
namespace {

using Bytes = Contiguous<std::uint8_t>;

Bytes sketches(const py::tuple& codes) {
  const auto packed = code_pointers(codes);
  Bytes rows({packed.size(), std::size_t(kSketchBytes)});
  std::uint8_t* out = rows.mutable_data();
  without_gil([&] { make_sketches(packed, out); });
  return rows;
}

std::size_t count_rows(const Bytes& rows, const Bytes& blocks) {
  const std::size_t count = std::size_t(rows.size()) / kSketchBytes;
  require(round_up(count, kBlockSketches) * kSketchBytes <= std::size_t(blocks.size()),
          "the blocks are too small for the sketches");
  return count;
}

void slice(const Bytes& rows, Bytes& blocks) {
  const std::size_t count = count_rows(rows, blocks);
  const std::uint8_t* in = rows.data();
  std::uint8_t* out = blocks.mutable_data();
  without_gil([&] { slice_sketches(in, count, out); });
}

py::tuple search(const py::tuple& probes, const Bytes& rows, const Bytes& blocks,
                 std::size_t length, int poses) {
  require(poses >= 0 && poses <= int(Poses::one_way), "no such poses");
  const Sketches view{rows.data(), blocks.data(), count_rows(rows, blocks)};
  require(length <= view.count, "the shortlist is longer than the sketches");
  const auto packed = code_pointers(probes);
  Contiguous<std::int64_t> indices({packed.size(), length});
  Contiguous<std::uint16_t> votes({packed.size(), length});
  std::int64_t* index_out = indices.mutable_data();
  std::uint16_t* vote_out = votes.mutable_data();
  without_gil([&] { shortlist(packed, view, Poses(poses), length, index_out, vote_out); });
  return py::make_tuple(indices, votes);
}

void bind(py::module_& module) {
  module.attr("SKETCH_BYTES") = kSketchBytes;
  module.attr("BLOCK_SKETCHES") = kBlockSketches;
  module.def("sketches", sketches, "codes"_a);
  module.def("shortlist", search, "probes"_a, "rows"_a.noconvert(), "blocks"_a.noconvert(),
             "length"_a, "poses"_a);
  module.def("slice", slice, "rows"_a.noconvert(), "blocks"_a.noconvert());
}

const Topic topic{"search", bind};

}  // namespace
}  // namespace palmcore::python::search_bindings
