// Crops to the planes of a classic code: a filter bank, a rule from its responses to bits, and
// perhaps some morphology.
#pragma once

#include <cstdint>
#include <vector>

#include "base/isa.hpp"
#include "codes/bank.hpp"
#include "codes/planes.hpp"

namespace palmcore::codes {

enum class Rule {
  signs,        // A plane for each filter: whether its response is positive.
  pixel_signs,  // The same at every pixel.
  extreme,      // The same at the cell's pixel whose responses have the largest sum of magnitudes.
  fragile,      // Each sign, then whether the response is stronger than the `weakest` of its plane.
  phase,        // Filters are real and imaginary in turn: the two signs of the strongest pair.
  ranks,  // table[least response][second least][whether the next filter's is below the last's]
};

// What is appended for each plane, by a cross of five cells.
enum class Morphology { none, dilated, opened_and_closed };

struct Coding {
  Rule rule;
  Morphology morphology;
  std::vector<std::uint32_t> table;
  int weakest;
};

class Coder {
 public:
  Coder(StackView<const double> filters, Coding coding);

  const Shape& shape() const { return shape_; }
  // Crops are 128x128, and reflected at their borders. `codes` is contiguous.
  void encode(StackView<const std::uint8_t> crops, std::uint32_t* codes) const;

 private:
  FoldedBank bank_;
  Coding coding_;
  Shape ruled_, shape_;
};

struct CropJob {
  const std::uint8_t* pixels;  // The top left one, with a margin of the bank's reach + 4 around.
  std::ptrdiff_t stride;
  Rule rule;
  const std::uint32_t* table;
  int weakest;
  Shape shape;
  std::uint32_t* folded;  // kFoldedRows vectors for each word of the bank
  std::uint32_t* cells;   // (kMaxFilters + 1) * 32 * 32
  std::uint32_t* planes;  // [plane][phase][row]
};

struct CoderKernels {
  void (*encode)(const BankView&, const CropJob&);
};

}  // namespace palmcore::codes

namespace palmcore {
PALMCORE_KERNEL_TABLE(codes::CoderKernels, coder_kernels)
}
