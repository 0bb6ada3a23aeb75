// Kernel matrices.
#pragma once

#include "base/isa.hpp"
#include "dense/source.hpp"

namespace palmcore {
namespace dense {

enum class KernelKind { linear, polynomial, gaussian, sigmoid };

struct Kernel {
  KernelKind kind;
  double gamma, coef0;
  unsigned degree;
  // Taken from every Gaussian value. Centring removes it, and 1 keeps the digits of values near 1.
  double shift;
};

// The matrix of `rows` with themselves. If `means` is not null, it gets the row means and the
// matrix is centred. Throws NotFinite.
template <class T>
void training_kernel(const Source<T>& rows, const Kernel& kernel, T* out, double* means);

// The matrix of `rows` with `training`, centred if the training matrix's row means are given.
template <class T>
void test_kernel(const Source<T>& rows, const Source<T>& training, const Kernel& kernel,
                 const double* means, T* out);

template <class T>
struct KernelFunctions {
  void (*gaussian)(T* squared_distances, std::size_t count, const Kernel& kernel);
  void (*polynomial)(T* products, std::size_t count, const Kernel& kernel);
  void (*sigmoid)(T* products, std::size_t count, const Kernel& kernel);
};

struct KernelFunctionTable {
  KernelFunctions<float> float32;
  KernelFunctions<double> float64;
};

}  // namespace dense

PALMCORE_KERNEL_TABLE(dense::KernelFunctionTable, kernel_functions)

}  // namespace palmcore
