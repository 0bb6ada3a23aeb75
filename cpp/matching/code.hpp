// The palm code: what a template holds and what the matcher compares.
//
// A cell is six bits, the signs of six oriented filters (bit k at k * 30 degrees). The fine grid
// has a cell every 2 pixels of the 128 x 128 crop, the coarse grid one every 4, from filters twice
// as large. Stored templates depend on everything in this file.
#pragma once

#include <cstddef>
#include <cstdint>

namespace palmcore {

inline constexpr int kCropSide = 128;
inline constexpr int kFineSide = 64, kFineCells = kFineSide * kFineSide;
inline constexpr int kCoarseSide = 32, kCoarseCells = kCoarseSide * kCoarseSide;
inline constexpr int kCells = kFineCells + kCoarseCells;
inline constexpr int kOrientations = 6, kCellValues = 1 << kOrientations;

// Signs that alternate at every angle are the rarest on skin, so that value marks a masked cell.
inline constexpr std::uint8_t kMasked = 0b010101;
inline constexpr std::uint8_t kInsteadOfMasked = 0b010111;

struct alignas(64) Code {
  std::uint8_t cells[kCells];  // Row by row: the fine grid, then the coarse grid.
};

// Packed, the first three quarters of the cells lie in the low six bits of one byte each. The last
// quarter fills the top two bits of the same three quarters, lowest bits first.
inline constexpr int kQuarter = kCells / 4;
inline constexpr std::size_t kCodeBytes = 3 * kQuarter;

__attribute__((always_inline)) inline void pack(const Code& code, std::uint8_t* __restrict bytes) {
  for (int part = 0; part < 3; ++part) {
    for (int i = 0; i < kQuarter; ++i) {
      bytes[part * kQuarter + i] = std::uint8_t(code.cells[part * kQuarter + i] |
                                                code.cells[3 * kQuarter + i] >> 2 * part << 6);
    }
  }
}

__attribute__((always_inline)) inline void unpack(const std::uint8_t* __restrict bytes,
                                                  Code& code) {
  for (int i = 0; i < 3 * kQuarter; ++i) code.cells[i] = bytes[i] & 63;
  for (int i = 0; i < kQuarter; ++i) {
    code.cells[3 * kQuarter + i] = std::uint8_t(bytes[i] >> 6 | (bytes[kQuarter + i] & 192) >> 4 |
                                                (bytes[2 * kQuarter + i] & 192) >> 2);
  }
}

}  // namespace palmcore
