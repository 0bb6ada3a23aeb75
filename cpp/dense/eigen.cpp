#include "dense/eigen.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace palmcore::dense {
namespace {

using std::size_t;

// What LAPACK's sytrd does, but a panel at a time, so that it can be interrupted.
template <class T>
void tridiagonalize(const Lapack<T>& lapack, T* matrix, int size, T* diagonal, T* beside, T* tau) {
  constexpr int kPanel = 32;
  const Buffer<T> update(size_t(size) * kPanel);
  const T minus_one = -1, one = 1;
  for (int done = 0; done < size; done += kPanel) {
    check_interrupt();
    const int left = size - done, panel = std::min(kPanel, left), rest = left - panel;
    T* corner = matrix + size_t(done) * (size + 1);
    lapack.latrd("L", &left, &panel, corner, &size, beside + done, tau + done, update.data(),
                 &size);
    if (rest == 0) break;
    lapack.syr2k("L", "N", &rest, &panel, &minus_one, corner + panel, &size, &update[panel], &size,
                 &one, corner + size_t(panel) * (size + 1), &size);
  }
  for (int i = 0; i < size; ++i) diagonal[i] = matrix[size_t(i) * (size + 1)];
}

}  // namespace

template <class T>
void largest_eigenpairs(const Lapack<T>& lapack, T* matrix, size_t size, size_t count, T* values,
                        T* vectors) {
  const int n = int(size);
  std::vector<T> diagonal(size), beside(size), tau(size);
  tridiagonalize(lapack, matrix, n, diagonal.data(), beside.data(), tau.data());

  constexpr size_t kBatch = 512;
  const int work_size = std::max(n * n + 4 * n + 1, 1 << 16), index_size = 5 * n + 3;
  const Buffer<T> all(size * size), work(work_size);
  const Buffer<int> indices(index_size);
  int failure = 0;
  lapack.stedc("I", &n, diagonal.data(), beside.data(), all.data(), &n, work.data(), &work_size,
               indices.data(), &index_size, &failure);
  if (failure) throw std::invalid_argument("the eigenvalues of this matrix did not converge");

  // Unlike LAPACK's own driver, this transforms only the wanted vectors back.
  for (size_t i = 0; i < count; ++i) {
    values[i] = diagonal[size - 1 - i];
    std::copy_n(&all[(size - 1 - i) * size], size, vectors + i * size);
  }
  for (size_t first = 0; first < count; first += kBatch) {
    check_interrupt();
    const int batch = int(std::min(kBatch, count - first));
    lapack.ormtr("L", "L", "N", &n, &batch, matrix, &n, tau.data(), vectors + first * size, &n,
                 work.data(), &work_size, &failure);
  }
}

template void largest_eigenpairs(const Lapack<float>&, float*, size_t, size_t, float*, float*);
template void largest_eigenpairs(const Lapack<double>&, double*, size_t, size_t, double*, double*);

}  // namespace palmcore::dense
