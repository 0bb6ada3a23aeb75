// The lengths and the order of values of the Fourier transform in fourier.simd.hpp.
//
// A length is 32 times 3 or 5. The factors share no divisor, so with the values in the order below
// it is a two-dimensional transform that needs no twiddle factors between them (Good and Thomas).
#pragma once

namespace palmcore {

inline constexpr int kShortTransform = 96, kLongTransform = 160;

// Which value the transform expects in `slot`.
constexpr int fourier_input_at(int slot, int length) {
  return (slot / 32 * 32 + slot % 32 * (length / 32)) % length;
}

// Where the transform leaves frequency `index`.
constexpr int fourier_output_slot(int index, int length) {
  return index % (length / 32) * 32 + index % 4 * 8 + index % 32 / 4;
}

}  // namespace palmcore
