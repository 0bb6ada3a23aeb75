#include "dense/kernel_matrix.hpp"

#include "dense/lanes.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

using dense::Kernel;

constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }

// 1/First! + square/(First + 2)! + square^2/(First + 4)! + ..., up to the term in 1/Last!.
template <class T, int First, int Last>
PALMCORE_INLINE Vec<T> every_other_term(Vec<T> square) {
  constexpr T kCoefficient = T(inverse_factorial(First));
  if constexpr (First + 2 > Last) {
    return splat(kCoefficient);
  } else {
    return every_other_term<T, First + 2, Last>(square) * square + kCoefficient;
  }
}

// exp(x) - shift for x <= 0, to about one unit in the last place when shift is 0 or 1.
template <class T>
PALMCORE_INLINE Vec<T> exp_less(Vec<T> x, T shift) {
  constexpr bool kSingle = sizeof(T) == 4;
  constexpr int kMantissa = kSingle ? 23 : 52, kBias = kSingle ? 127 : 1023;
  // Adding this rounds to a whole number and leaves it, biased, in the lowest bits.
  constexpr T kRounder = T(3ull << (kMantissa - 1)) + kBias;
  constexpr double kLn2 = 0.6931471805599453;
  constexpr T kLn2High = kSingle ? 0.693359375 : 0.6931471803691238;
  constexpr T kLn2Low = kSingle ? -2.1219444005469057e-4 : 1.9082149292705877e-10;

  x = max(x, splat(T(-kBias * kLn2)));  // Where the power's bits, and so the result, become zero.
  const auto rounded = x * T(1 / kLn2) + kRounder;
  const auto whole = rounded - kRounder;
  const auto r = x - whole * kLn2High - whole * kLn2Low;
  const auto power = Vec<T>((Mask<T>(rounded) & (2 * kBias + 1)) << kMantissa);
  // Taylor's series for exp(r) - 1, in two chains that run side by side.
  constexpr int kTerms = kSingle ? 7 : 13;
  const auto square = r * r;
  const auto tail =
      every_other_term<T, 3, kTerms>(square) * r + every_other_term<T, 2, kTerms>(square);
  return power * (tail * square + r) + (power - shift);
}

template <class T, class Function>
PALMCORE_INLINE void apply(T* values, size_t count, Function function) {
  for_vectors<T>(count, [&](size_t at, size_t lanes) PALMCORE_LAMBDA {
    store_first(values + at, function(load_first(values + at, lanes)), lanes);
  });
}

template <class T>
void gaussian(T* values, size_t count, const Kernel& kernel) {
  const T factor = T(-kernel.gamma), shift = T(kernel.shift);
  apply(values, count, [&](Vec<T> x) PALMCORE_LAMBDA { return exp_less<T>(x * factor, shift); });
}

template <class T>
void polynomial(T* values, size_t count, const Kernel& kernel) {
  const T gamma = T(kernel.gamma), coef0 = T(kernel.coef0);
  const unsigned degree = kernel.degree;
  apply(values, count, [&](Vec<T> x) PALMCORE_LAMBDA {
    const auto base = x * gamma + coef0;
    auto result = base;
    for (int bit = 30 - __builtin_clz(degree); bit >= 0; --bit) {
      result *= result;
      if (degree >> bit & 1) result *= base;
    }
    return result;
  });
}

template <class T>
void sigmoid(T* values, size_t count, const Kernel& kernel) {
  const T gamma = T(kernel.gamma), coef0 = T(kernel.coef0);
  apply(values, count, [&](Vec<T> x) PALMCORE_LAMBDA {
    const auto argument = x * gamma + coef0;
    const auto decay = exp_less<T>(T(2) * min(argument, -argument), 1);
    const auto negative = decay / (decay + T(2));
    return argument < 0 ? negative : -negative;
  });
}

template <class T>
constexpr dense::KernelFunctions<T> kFunctions = {gaussian<T>, polynomial<T>, sigmoid<T>};

}  // namespace

const dense::KernelFunctionTable kernel_functions = {kFunctions<float>, kFunctions<double>};

}  // namespace palmcore::PALMCORE_ISA
