// The dense symmetric eigenproblem, on a BLAS and LAPACK that the caller supplies.
#pragma once

#include <cstddef>

namespace palmcore::dense {

// Fortran routines with 32-bit integers and no hidden string lengths, as SciPy exports them.
template <class T>
struct Lapack {
  void (*syr2k)(const char* uplo, const char* trans, const int* n, const int* k, const T* alpha,
                const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c,
                const int* ldc);
  void (*latrd)(const char* uplo, const int* n, const int* nb, T* a, const int* lda, T* e, T* tau,
                T* w, const int* ldw);
  void (*stedc)(const char* compz, const int* n, T* d, T* e, T* z, const int* ldz, T* work,
                const int* lwork, int* iwork, const int* liwork, int* info);
  void (*ormtr)(const char* side, const char* uplo, const char* trans, const int* m, const int* n,
                const T* a, const int* lda, const T* tau, T* c, const int* ldc, T* work,
                const int* lwork, int* info);
};

// The size past which LAPACK's workspace cannot be counted in 32 bits.
inline constexpr std::size_t kMaxEigenSize = 46000;

// Writes the `count` largest eigenvalues, decreasing, and their vectors as rows. The matrix, whose
// entries should be of order 1, is overwritten. Call it outside parallel regions: BLAS has threads.
template <class T>
void largest_eigenpairs(const Lapack<T>& lapack, T* matrix, std::size_t size, std::size_t count,
                        T* values, T* vectors);

}  // namespace palmcore::dense
