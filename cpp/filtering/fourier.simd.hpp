// A Fourier transform of a vector's lanes side by side, so that it needs no shuffles.
#pragma once

#include "base/simd.hpp"
#include "filtering/fourier.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

struct Complex {
  Vec<float> re, im;
};

PALMCORE_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
PALMCORE_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
PALMCORE_INLINE Complex operator*(Complex a, float b) { return {a.re * b, a.im * b}; }
PALMCORE_INLINE Complex times_minus_i(Complex a) { return {a.im, -a.re}; }

// cos(2 pi n / 32). Eight places on, it is minus the sine.
constexpr float kCosines[30] = {
    1.000000000f,  0.980785280f,  0.923879533f,  0.831469612f,  0.707106781f,  0.555570233f,
    0.382683432f,  0.195090322f,  0.000000000f,  -0.195090322f, -0.382683432f, -0.555570233f,
    -0.707106781f, -0.831469612f, -0.923879533f, -0.980785280f, -1.000000000f, -0.980785280f,
    -0.923879533f, -0.831469612f, -0.707106781f, -0.555570233f, -0.382683432f, -0.195090322f,
    0.000000000f,  0.195090322f,  0.382683432f,  0.555570233f,  0.707106781f,  0.831469612f};

// a * exp(-2 pi i n / 32)
PALMCORE_INLINE Complex turned(Complex a, int n) {
  const float cos = kCosines[n], minus_sin = kCosines[n + 8];
  return {a.re * cos - a.im * minus_sin, a.im * cos + a.re * minus_sin};
}

PALMCORE_INLINE void transform_3(Complex& a, Complex& b, Complex& c) {
  const Complex sum = b + c, middle = a - sum * 0.5f, side = times_minus_i(b - c) * 0.866025404f;
  a = a + sum, b = middle + side, c = middle - side;
}

PALMCORE_INLINE void transform_4(Complex& a, Complex& b, Complex& c, Complex& d) {
  const Complex ac = a + c, bd = b + d, middle = a - c, side = times_minus_i(b - d);
  a = ac + bd, b = middle + side, c = ac - bd, d = middle - side;
}

PALMCORE_INLINE void transform_5(Complex& a, Complex& b, Complex& c, Complex& d, Complex& e) {
  constexpr float kCos1 = 0.309016994f, kCos2 = -0.809016994f;
  constexpr float kSin1 = 0.951056516f, kSinRatio = 0.618033989f;
  const Complex be = b + e, cd = c + d, outer = b - e, inner = c - d;
  const Complex middle1 = a + be * kCos1 + cd * kCos2, middle2 = a + be * kCos2 + cd * kCos1;
  a = a + be + cd;
  const Complex side1 = times_minus_i(outer + inner * kSinRatio) * kSin1;
  const Complex side2 = times_minus_i(outer * kSinRatio - inner) * kSin1;
  b = middle1 + side1, e = middle1 - side1, c = middle2 + side2, d = middle2 - side2;
}

PALMCORE_INLINE void transform_8(Complex* x) {
  constexpr float kRootHalf = kCosines[4];
  Complex e0 = x[0], e1 = x[2], e2 = x[4], e3 = x[6], o0 = x[1], o1 = x[3], o2 = x[5], o3 = x[7];
  transform_4(e0, e1, e2, e3);
  transform_4(o0, o1, o2, o3);
  o1 = (o1 + times_minus_i(o1)) * kRootHalf;
  o2 = times_minus_i(o2);
  o3 = (times_minus_i(o3) - o3) * kRootHalf;
  x[0] = e0 + o0, x[4] = e0 - o0, x[1] = e1 + o1, x[5] = e1 - o1;
  x[2] = e2 + o2, x[6] = e2 - o2, x[3] = e3 + o3, x[7] = e3 - o3;
}

// In place, in the orders that fourier.hpp gives.
void fourier_transform(Complex* values, int length) {
  for (Complex* x = values; x < values + 32; ++x) {
    if (length == kShortTransform) {
      transform_3(x[0], x[32], x[64]);
    } else {
      transform_5(x[0], x[32], x[64], x[96], x[128]);
    }
  }
  for (Complex* x = values; x < values + length; x += 32) {
    transform_4(x[0], x[8], x[16], x[24]);
#pragma GCC unroll 1
    for (int n = 1; n < 8; ++n) {
      Complex b = x[n + 8], c = x[n + 16], d = x[n + 24];
      transform_4(x[n], b, c, d);
      x[n + 8] = turned(b, n), x[n + 16] = turned(c, 2 * n), x[n + 24] = turned(d, 3 * n);
    }
  }
  for (Complex* x = values; x < values + length; x += 8) transform_8(x);
}

}  // namespace
}  // namespace palmcore::PALMCORE_ISA
