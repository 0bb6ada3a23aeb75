#include "dense/byte_gram.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "dense/centring.hpp"
#include "dense/products.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

constexpr size_t kHeight = 768, kWidth = 256, kSlab = 512, kStrip = 4 * kRowGroup;
// The instruction wants one factor signed, so 128 is taken from each of its bytes.
constexpr Quad kSigns = 0x80808080;

// Sums rows [top, bottom) times rows [col, col + width), modulo 2^32, as far as the diagonal.
void multiply_tile(const MultiplyKernels<Quad>& kernels, MatrixView<const Quad> rows, size_t top,
                   size_t bottom, size_t col, size_t width, Quad* sums) {
  const size_t panel = kernels.panel_width, padded = round_up(width, panel);
  const Buffer<Quad> panels(padded * kSlab);
  for (size_t start = 0; start < rows.cols; start += kSlab) {
    const size_t slab = std::min(kSlab, rows.cols - start);
    std::fill(&panels[width / panel * panel * slab], &panels[padded * slab], 0);
    for (size_t j = 0; j < width; j += panel) {
      transpose_words<Quad>(
          {&rows(col + j, start), std::min(panel, width - j), slab, rows.row_stride, 1},
          &panels[j * slab], panel);
      std::for_each_n(&panels[j * slab], panel * slab, [](Quad& quad) { quad ^= kSigns; });
    }
    for (size_t row = top; row < bottom; row += kStrip) {
      const size_t count = std::min(kStrip, bottom - row);
      kernels.multiply({&rows(row, start), count, slab, rows.row_stride, 1},
                       {panels.data(), std::min(width, row + count - col), panel, panel * slab},
                       sums + (row - top) * kWidth, kWidth, start > 0);
    }
  }
}

}  // namespace

bool suits_byte_gram(MatrixView<const std::uint8_t> rows) {
  const bool whole_quads =
      (rows.cols | size_t(rows.row_stride) | std::uintptr_t(rows.data)) % 4 == 0;
  return active_multiply_kernels().quads && rows.col_stride == 1 && whole_quads && rows.cols > 0 &&
         rows.cols <= 65536;  // 255^2 times this fits 32 bits.
}

void byte_gram(MatrixView<const std::uint8_t> rows, const float* origin, float* out) {
  const auto* kernels = active_multiply_kernels().quads;
  if (!kernels || !suits_byte_gram(rows))
    throw std::invalid_argument("these rows need float products");
  const size_t size = rows.rows, depth = rows.cols;

  // Each row's sum undoes the change of sign, and its product with the origin moves it there.
  std::vector<double> probes(2 * depth, 1), along(2 * size);
  std::copy_n(origin, depth, probes.begin());
  inner_products<double>(Source<double>::of(contiguous_view(probes.data(), 2, depth)),
                         Source<double>::of(rows), Part::whole, along.data(),
                         require_finite<double>);
  const double origin_norm = std::inner_product(&probes[0], &probes[depth], &probes[0], 0.0);

  const MatrixView<const Quad> quads{reinterpret_cast<const Quad*>(rows.data), size, depth / 4,
                                     rows.row_stride / 4, 1};
  const size_t across = (size + kWidth - 1) / kWidth, down = (size + kHeight - 1) / kHeight;
  parallel_for(down * across, 1, [&](size_t task, size_t) {
    const size_t col = task % across * kWidth, band = task / across * kHeight;
    const size_t top = std::max(band, col), bottom = std::min(band + kHeight, size);
    if (top >= bottom) return;
    const size_t width = std::min(kWidth, bottom - col);
    const Buffer<Quad> sums((bottom - top) * kWidth);
    multiply_tile(*kernels, quads, top, bottom, col, width, sums.data());
    for (size_t row = top; row < bottom; ++row) {
      const Quad unsigning = 128 * Quad(along[size + row]);
      for (size_t j = 0; j < std::min(width, row + 1 - col); ++j) {
        const Quad product = sums[(row - top) * kWidth + j] + unsigning;
        out[row * size + col + j] = float(product - along[row] - along[col + j] + origin_norm);
      }
    }
  });
  complete_symmetric(out, size, nullptr);
}

}  // namespace palmcore::dense
