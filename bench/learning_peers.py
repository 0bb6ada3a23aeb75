"""The papers' subspaces and classifiers as an expert would write them in NumPy and SciPy."""

import os

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_info


def share_blas_kernel():
    """faiss and SPAMS bring an old OpenBLAS, which uses SSE on a processor it does not know."""
    for pool in threadpool_info():
        if "numpy" in pool["filepath"] and pool["internal_api"] == "openblas":
            os.environ.setdefault("OPENBLAS_CORETYPE", pool["architecture"])


def default_gamma(rows):
    return 1 / (4 * float(rows.var(axis=0).sum()))


def gaussian_kernel(rows, training, gamma):
    scaled = rows * (2 * gamma) ** 0.5
    others = scaled if rows is training else training * (2 * gamma) ** 0.5
    matrix = scaled @ others.T
    matrix -= np.vecdot(others, others) / 2
    matrix -= np.vecdot(scaled, scaled)[:, None] / 2
    return np.exp(matrix, out=matrix)


def centred_kernel(rows, gamma):
    """Return the centred matrix, and its row means from before."""
    matrix = gaussian_kernel(rows, rows, gamma)
    means = matrix @ np.full(len(rows), 1 / len(rows), rows.dtype)
    matrix -= means
    matrix -= (means - means.mean())[:, None]
    return matrix, means


def block_lanczos(multiply, order, count, dtype, block, size):
    """Return the largest eigenvalues, and their vectors as rows. `multiply` takes rows too.

    It is told what `size` of basis is enough, so it spends nothing on testing for convergence.
    """
    basis, images = np.empty((2, size, order), dtype)
    rows = np.random.default_rng(0).standard_normal((block, order), dtype)
    for start in range(0, size, block):
        for known in basis[max(start - 2 * block, 0) : start], basis[:start]:
            rows = rows - (rows @ known.T) @ known
        exact = rows.astype(float)
        rows = np.linalg.inv(np.linalg.cholesky(exact @ exact.T)).astype(dtype) @ rows
        basis[start : start + block] = rows
        rows = images[start : start + block] = multiply(rows)
    values, weights = dense_eigenpairs(basis @ images.T, count)
    return values, weights @ basis


def dense_eigenpairs(matrix, count):
    values, vectors = linalg.eigh(matrix, driver="evd", overwrite_a=True, check_finite=False)
    return values[: -count - 1 : -1], np.ascontiguousarray(vectors.T[: -count - 1 : -1])


class KernelPCA:
    def __init__(self, count, block, size):
        self.count, self.basis = count, (block, size)

    def fit_transform(self, rows):
        self.rows, self.gamma = rows, default_gamma(rows)
        matrix, self.means = centred_kernel(rows, self.gamma)
        self.values, self.vectors = (
            dense_eigenpairs(matrix, self.count)
            if len(rows) < 1000
            else block_lanczos(
                lambda block: (matrix @ block.T).T, len(rows), self.count, rows.dtype, *self.basis
            )
        )
        return self.vectors.T * np.sqrt(self.values)

    def transform(self, rows):
        # The vectors sum to zero, so centring the kernel only shifts the result.
        weights = self.vectors.T / np.sqrt(self.values)
        weights -= weights.mean(axis=0)
        return gaussian_kernel(rows, self.rows, self.gamma) @ weights - self.means @ weights


class WidePCA:
    """For more features than rows."""

    def __init__(self, count, block, size):
        self.count, self.basis = count, (block, size)

    def fit_transform(self, rows):
        centred = rows.astype(np.float32)
        self.mean = centred.mean(axis=0)
        centred -= self.mean
        self.values, vectors = (
            dense_eigenpairs(centred @ centred.T, self.count)
            if len(rows) < 1000
            else block_lanczos(
                lambda block: (centred @ (block @ centred).T).T,
                len(rows),
                self.count,
                np.float32,
                *self.basis,
            )
        )
        self.components = (vectors / np.sqrt(self.values)[:, None]) @ centred
        return vectors.T * np.sqrt(self.values)

    def transform(self, rows):
        return rows.astype(np.float32) @ self.components.T - self.components @ self.mean


def numpy_wed(means, scale):
    """Prepare a search that is one matrix product, one subtraction and an argmax."""
    weights = scale**-2
    weighted = means * weights
    halves = np.vecdot(weighted, means) / 2

    def search(probes):
        scores = probes @ weighted.T
        scores -= halves
        best = scores.argmax(axis=1)
        return best, np.square(probes) @ weights - 2 * scores[np.arange(len(best)), best]

    return search
