// The measures of distance.hpp. `mark` takes one word of each plane of two codes and sets the bits
// to count. It must set none where both codes are zero, as they are outside their overlap.
#pragma once

#include "codes/bits.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using Shares = Vec<float>;

template <int Planes, int Counts>
struct Weighted {
  static constexpr int kPlanes = Planes, kCounts = Counts;

  static PALMCORE_INLINE Shares distance(const Shares* shares, const float* weights) {
    Shares sum{};
    for (int i = 0; i < Counts; ++i) sum += shares[i] * weights[i];
    return sum;
  }
};

template <int Planes>
struct Hamming : Weighted<Planes, Planes> {
  static PALMCORE_INLINE void mark(const Words* a, const Words* b, Words* bits) {
    for (int plane = 0; plane < Planes; ++plane) bits[plane] = a[plane] ^ b[plane];
  }
};

// Whether something is at least 1, 2 and 3 steps.
struct Steps {
  Words one, two, three;
};

PALMCORE_INLINE Steps steps_between(const Words* a, const Words* b) {
  const Words x = a[0] ^ b[0], y = a[1] ^ b[1], z = a[2] ^ b[2];
  return {x | y | z, (x & y) | (z & (x | y)), x & y & z};
}

struct Angle : Weighted<3, 1> {
  static PALMCORE_INLINE void mark(const Words* a, const Words* b, Words* bits) {
    bits[0] = steps_between(a, b).one;
  }
};

struct Sided : Weighted<4, 2> {
  static PALMCORE_INLINE void mark(const Words* a, const Words* b, Words* bits) {
    bits[0] = steps_between(a, b).one;
    bits[1] = bits[0] | (a[3] ^ b[3]);
  }
};

struct TwoAngles : Weighted<6, 5> {
  static PALMCORE_INLINE void mark(const Words* a, const Words* b, Words* bits) {
    const Steps p = steps_between(a, b), q = steps_between(a + 3, b + 3);
    const Steps r = steps_between(a, b + 3), s = steps_between(a + 3, b);
    const Words straight_1 = p.one & q.one, straight_2 = p.two & q.two;
    const Words crossed_1 = r.one & s.one, crossed_2 = r.two & s.two;
    const Words straight = (crossed_1 & ~straight_1) | (crossed_2 & ~straight_2);
    const Words crossed = (straight_1 & ~crossed_1) | (straight_2 & ~crossed_2);
    bits[0] = straight_1 & crossed_1;
    bits[1] = straight_2 & crossed_2;
    // Where neither pairing has the nearer pair, the other pair decides.
    bits[2] = (p.one | q.one) & (r.one | s.one);
    bits[3] = (p.two | q.two | crossed) & (r.two | s.two | straight);
    bits[4] = (p.three | q.three | crossed) & (r.three | s.three | straight);
  }
};

struct Fragile {
  static constexpr int kPlanes = 2, kCounts = 3;

  static PALMCORE_INLINE void mark(const Words* a, const Words* b, Words* bits) {
    bits[1] = a[1] & b[1];
    bits[0] = (a[0] ^ b[0]) & bits[1];
    bits[2] = a[1] ^ b[1];
  }

  static PALMCORE_INLINE Shares distance(const Shares* shares, const float* weights) {
    return weights[0] * shares[0] / max(shares[1], splat(1e-9f)) + weights[1] * shares[2];
  }
};

struct Area {
  static constexpr int kPlanes = 12, kCounts = 2;

  static PALMCORE_INLINE void mark(const Words* a, const Words* b, Words* bits) {
    bits[0] = bits[1] = Words{};
    for (int plane = 0; plane < 6; ++plane) {
      bits[0] |= a[plane] & ~b[plane + 6];
      bits[1] |= b[plane] & ~a[plane + 6];
    }
  }

  static PALMCORE_INLINE Shares distance(const Shares* shares, const float* weights) {
    return weights[0] * min(shares[0], shares[1]);
  }
};

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
