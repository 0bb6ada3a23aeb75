#include "dense/products.hpp"

#include <algorithm>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "dense/blocks.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

constexpr size_t kStripRows = 4 * kRowGroup;

// The length of the fewest equal pieces of at most about `most` that cover `total`.
size_t even_piece(size_t total, size_t most, size_t step) {
  const size_t pieces = (total + most - 1) / most;
  return round_up((total + pieces - 1) / pieces, step);
}

// Each task fills one tile of the result, a slab of the depth at a time.
struct Tiling {
  size_t height, width, slab;
};

template <class T>
Tiling choose_tiling(size_t rows, const Source<T>& right, size_t panel_width, size_t capacity) {
  const size_t cols = right.rows, depth = right.cols;
  // With few rows the time goes to reading the right factor, so follow its layout in memory.
  const bool shallow = rows <= 2 * kStripRows && right.row_stride == 1;
  if (shallow) capacity /= 2;
  const size_t deepest = std::clamp<size_t>(capacity / 2 / cols, shallow ? 48 : 336, 2016);
  const size_t slab = std::min(even_piece(depth, deepest, 48), depth);
  size_t width = even_piece(cols, std::max(capacity / slab, panel_width), panel_width);
  size_t height = even_piece(rows, 1536, kStripRows);
  // Smaller tiles pack the same values more often, so split only as far as the threads need.
  // Every entry is summed in the same order whatever the tiles are.
  const size_t threads = double(rows) * double(cols) * double(depth) < 4e6 ? 1 : thread_count();
  const auto tiles = [&] { return ((rows - 1) / height + 1) * ((cols - 1) / width + 1); };
  while (threads > 1 && tiles() < 4 * threads) {
    if (height >= std::max(width, 2 * kStripRows)) {
      height = round_up(height / 2, kStripRows);
    } else if (width > panel_width) {
      width = round_up(width / 2, panel_width);
    } else {
      break;
    }
  }
  return {height, width, slab};
}

// Rearranges `rows` into panels whose columns they are. `to` has room for whole panels.
template <class T>
Panels<T> pack(const MultiplyKernels<T>& kernels, const Source<T>& rows, T* to) {
  const size_t width = std::min(kernels.panel_width, round_up(rows.rows, kernels.lanes));
  if (rows.rows % kernels.lanes) {
    std::fill_n(to + rows.rows / width * width * rows.cols, width * rows.cols, T(0));
  }
  if (rows.row_stride == 1) {  // Filling a row of every panel at once reads memory in long runs.
    kernels_for<T>(active_block_kernels())
        .load(rows.transposed(), to, {width, width, width * rows.cols});
  } else {
    for (size_t row = 0; row < rows.rows; row += width) {
      load(rows.row_range(row, std::min(width, rows.rows - row)).transposed(), to + row * rows.cols,
           width);
    }
  }
  return {to, rows.rows, width, width * rows.cols};
}

}  // namespace

template <class Word>
void transpose_words(MatrixView<const Word> from, Word* to, size_t stride) {
  // Transposing only moves bits, so the float kernel serves.
  active_block_kernels().float32.transpose(
      {reinterpret_cast<const float*>(from.data), from.rows, from.cols, from.row_stride, 1},
      reinterpret_cast<float*>(to), stride);
}

template <class T>
void row_by_row(const Source<T>& a, const Source<T>& b, T* out, const Finish<T>& finish,
                const std::function<void(const T*, MatrixView<const T>, T*)>& sums) {
  const size_t depth = a.cols;
  const Buffer<T> a_scratch(a.rows * depth);
  const auto left = in_rows(a, a_scratch.data());
  const size_t group = round_up(8192 / depth + 1, b.col_stride == 1 ? 4 : 16);
  parallel_for(b.rows, round_up((1 << 18) / depth + 1, group), [&](size_t begin, size_t end) {
    const Buffer<T> scratch(b.usable_in_place() ? 0 : std::min(group, end - begin) * depth);
    for (size_t col = begin; col < end; col += group) {
      const auto right = in_rows(b.row_range(col, std::min(group, end - col)), scratch.data());
      for (size_t row = 0; row < a.rows; ++row)
        sums(&left(row, 0), right, out + row * b.rows + col);
    }
    for (size_t row = 0; row < a.rows; ++row) {
      finish(out + row * b.rows + begin, row, begin, end - begin);
    }
  });
}

template <class T>
void inner_products(const Source<T>& a, const Source<T>& b, Part part, T* out,
                    const Finish<T>& finish, const MultiplyKernels<T>* special) {
  if (a.rows == 0 || b.rows == 0) return;
  const auto& table = active_multiply_kernels();
  const auto& usual = kernels_for<T>(table);
  if (a.rows <= kFewRows && b.col_stride == 1) return row_by_row<T>(a, b, out, finish, usual.dots);

  const MultiplyKernels<T>& kernels = special ? *special : usual;
  const size_t depth = a.cols;
  const auto tiling = choose_tiling(a.rows, b, kernels.panel_width, table.cache_bytes / sizeof(T));
  const size_t across = (b.rows - 1) / tiling.width + 1, down = (a.rows - 1) / tiling.height + 1;
  const bool lower = part == Part::lower_triangle;
  parallel_for(down * across, 1, [&](size_t task, size_t) {
    const size_t col = task % across * tiling.width, top = task / across * tiling.height;
    const size_t first = lower ? std::max(top, col) : top;
    const size_t end = std::min(top + tiling.height, a.rows);
    if (first >= end) return;
    const size_t width = std::min(tiling.width, (lower ? end : b.rows) - col);
    const auto wanted = [&](size_t row) { return lower ? std::min(width, row + 1 - col) : width; };
    const Buffer<T> panels(round_up(width, kernels.panel_width) * tiling.slab);
    const Buffer<T> strip(kStripRows * tiling.slab);
    for (size_t start = 0; start < depth; start += tiling.slab) {
      if (start > 0) check_interrupt();
      const size_t slab = std::min(tiling.slab, depth - start);
      auto right = pack(kernels, b.block(col, width, start, slab), panels.data());
      for (size_t row = first; row < end; row += kStripRows) {
        const size_t rows = std::min(kStripRows, end - row);
        T* to = out + row * b.rows + col;
        right.cols = wanted(row + rows - 1);
        kernels.multiply(in_rows(a.block(row, rows, start, slab), strip.data()), right, to, b.rows,
                         start > 0);
        if (start + slab < depth) continue;
        for (size_t i = 0; i < rows; ++i) finish(to + i * b.rows, row + i, col, wanted(row + i));
      }
    }
  });
}

template <class T>
void require_finite(T* values, size_t, size_t, size_t count) {
  if (!kernels_for<T>(active_block_kernels()).all_finite(values, count)) throw NotFinite{};
}

#define PALMCORE_INSTANTIATE(T)                                                                \
  template void row_by_row(const Source<T>&, const Source<T>&, T*, const Finish<T>&,           \
                           const std::function<void(const T*, MatrixView<const T>, T*)>&);     \
  template void inner_products(const Source<T>&, const Source<T>&, Part, T*, const Finish<T>&, \
                               const MultiplyKernels<T>*);                                     \
  template void require_finite(T*, size_t, size_t, size_t);
PALMCORE_INSTANTIATE(float)
PALMCORE_INSTANTIATE(double)
template void transpose_words(MatrixView<const Pair>, Pair*, size_t);
template void transpose_words(MatrixView<const Quad>, Quad*, size_t);

}  // namespace palmcore::dense
