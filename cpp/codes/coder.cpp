#include "codes/coder.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "filtering/border.hpp"

namespace palmcore::codes {
namespace {

constexpr int kMostPlaneWords = kCropSide * kPitch;

int planes_of(const Coding& coding, int filters) {
  switch (coding.rule) {
    case Rule::fragile:
      if (coding.weakest < 1 || coding.weakest >= kWordBits * kWordBits) break;
      return 2 * filters;
    case Rule::phase:
      if (filters % 2) break;
      return 2;
    case Rule::ranks:
      if (std::ssize(coding.table) != 2 * filters * filters) break;
      return int(std::bit_width(*std::max_element(coding.table.begin(), coding.table.end()) | 1));
    default:
      return filters;
  }
  throw std::invalid_argument("the rule does not fit the filters");
}

// Planes here are [phase][row]. With `flip` all ones this erodes, as the dual of dilating.
void dilate(const std::uint32_t* __restrict plane, const Shape& shape, std::uint32_t flip,
            std::uint32_t* __restrict out) {
  const int rows = shape.rows, last = shape.phases - 1;
  for (int phase = 0; phase <= last; ++phase, out += rows) {
    const std::uint32_t* own = plane + phase * rows;
    const std::uint32_t* left = plane + (phase ? phase - 1 : last) * rows;
    const std::uint32_t* right = plane + (phase < last ? phase + 1 : 0) * rows;
    const auto cross = [&](int above, int row, int below) {
      return flip ^ ((own[above] ^ flip) | (own[row] ^ flip) | (own[below] ^ flip) |
                     (left[row] ^ flip) << (phase == 0) | (right[row] ^ flip) >> (phase == last));
    };
    out[0] = cross(0, 0, 1);
    for (int row = 1; row < rows - 1; ++row) out[row] = cross(row - 1, row, row + 1);
    out[rows - 1] = cross(rows - 2, rows - 1, rows - 1);
  }
}

void append_morphology(Morphology morphology, const Shape& ruled, std::uint32_t* planes) {
  const int size = ruled.rows * ruled.phases;
  for (std::uint32_t* plane = planes; plane < planes + ruled.words; plane += size) {
    if (morphology == Morphology::dilated) dilate(plane, ruled, 0, plane + ruled.words);
    if (morphology != Morphology::opened_and_closed) continue;
    std::uint32_t between[kMostPlaneWords];
    for (std::uint32_t flip : {~0u, 0u}) {
      dilate(plane, ruled, flip, between);
      dilate(between, ruled, ~flip, plane + (flip ? 1 : 2) * ruled.words);
    }
  }
}

void interleave(const std::uint32_t* planes, const Shape shape, std::uint32_t* code) {
  for (int plane = 0; plane < shape.planes; ++plane) {
    for (int phase = 0; phase < shape.phases; ++phase) {
      for (int row = 0; row < shape.rows; ++row) {
        code[(row * shape.phases + phase) * shape.planes + plane] = *planes++;
      }
    }
  }
}

}  // namespace

Coder::Coder(StackView<const double> filters, Coding coding)
    : bank_(filters, coding.rule == Rule::pixel_signs || coding.rule == Rule::extreme ? 1 : kPitch),
      coding_(std::move(coding)),
      ruled_(code_shape(coding_.rule == Rule::pixel_signs ? kPitch : 1,
                        planes_of(coding_, bank_.view().filter_count))),
      shape_(code_shape(ruled_.phases, ruled_.planes * (1 + int(coding_.morphology)))) {
  if (shape_.planes > kMaxPlanes) throw std::invalid_argument("a code has at most 32 planes");
}

void Coder::encode(StackView<const std::uint8_t> crops, std::uint32_t* codes) const {
  if (crops.first.rows != kCropSide || crops.first.cols != kCropSide) {
    throw std::invalid_argument("crops must be 128x128");
  }
  const CoderKernels& kernels = active_coder_kernels();
  const BankView& bank = bank_.view();
  const int margin = bank.reach + kPitch, side = kCropSide + 2 * margin;

  parallel_for(crops.count, 4, [&](std::size_t begin, std::size_t end) {
    thread_local Scratch<std::uint8_t> pixel_memory;
    thread_local Scratch<std::uint32_t> folded_memory, cell_memory, plane_memory;
    std::uint8_t* pixels = pixel_memory.at_least(side * side);
    const CropJob job{pixels + margin * side + margin,
                      side,
                      coding_.rule,
                      coding_.table.data(),
                      coding_.weakest,
                      ruled_,
                      folded_memory.at_least(16 * kFoldedRows * (bank.even_words + bank.odd_words)),
                      cell_memory.at_least((kMaxFilters + 1) * kWordBits * kWordBits),
                      plane_memory.at_least(shape_.words)};
    for (std::size_t crop = begin; crop < end; ++crop) {
      copy_reflected(crops[crop], -margin, -margin, side, side, pixels);
      kernels.encode(bank, job);
      append_morphology(coding_.morphology, ruled_, job.planes);
      interleave(job.planes, shape_, codes + crop * shape_.words);
    }
  });
}

}  // namespace palmcore::codes
