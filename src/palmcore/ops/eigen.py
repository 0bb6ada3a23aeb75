"""The largest eigenvalues of a symmetric matrix."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from palmcore._core import dense
from palmcore.checks import fits_in_memory, whole_number
from palmcore.errors import InputError, TooLargeError
from palmcore.ops.lanczos import Lanczos, block_rows, product
from palmcore.ops.precision import Array, core_for, float_type, not_finite, reference_rows
from palmcore.ops.products import combine_rows, inner_products, scatter_matrix
from palmcore.ops.runtime import get_threads

# The residual allowed, relative to each eigenvalue. Their own errors are near its square.
_TOLERANCE = {4: 1e-3, 8: 1e-7}
# Below this size BLAS gains less from its threads than ours lose while those spin afterwards.
_THREADED_SIZE = 1500
# A lock for each process, because a forked child may inherit one that is held.
_turns: dict[int, threading.Lock] = {}


class Eigenpairs(NamedTuple):
    values: Array  # Decreasing.
    vectors: Array  # Orthonormal rows.
    images: Array  # vectors @ matrix


def largest_eigenpairs(matrix: ArrayLike, count: int) -> Eigenpairs:
    """Return the `count` largest eigenvalues of a symmetric matrix, with their vectors.

    A few come from block Lanczos iteration, and many from LAPACK. Both are deterministic.
    """
    matrix = reference_rows(matrix, "matrix")
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"matrix must be square, but its shape is {matrix.shape}")
    count = whole_number(count, "count", 1, len(matrix))
    dtype = float_type(matrix)
    try:
        if pairs := _iterate(lambda block: product(matrix, block.T).T, len(matrix), dtype, count):
            return pairs
        values, vectors = _decompose(matrix, count)
        return Eigenpairs(values, vectors, product(vectors, matrix))
    except FloatingPointError:
        raise not_finite(dtype, matrix=matrix) from None


def scatter_eigenpairs(X: Array, mean: Array, count: int, *, gram: bool) -> Eigenpairs:
    """Return the largest eigenpairs of `scatter_matrix`, forming it only where that is quicker."""
    order, dtype = X.shape[0 if gram else 1], float_type(X)
    matrix = cache(lambda: scatter_matrix(X, mean, gram=gram))
    # Multiplying this many rows through X costs as much as the matrix does.
    even = order // (20 if gram and dense.suits_byte_gram(X) else 6)
    spent = 0

    def multiply(block: Array) -> Array:
        nonlocal spent
        spent += len(block)
        if spent > 2 * even:
            return inner_products(matrix(), block).T
        if gram:
            return inner_products(X, combine_rows(block, X, origin=mean), origin=mean).T
        return combine_rows(inner_products(X, block, origin=mean).T, X, origin=mean)

    try:
        pairs = _first_size(count) <= even and _iterate(multiply, order, dtype, count)
    except FloatingPointError:
        raise not_finite(dtype, X=X) from None
    return pairs or largest_eigenpairs(matrix(), count)


def _first_size(count: int) -> int:
    """Return a basis size that suffices for a spectrum that decays as those of images do."""
    return 2 * count + 136


def _iterate(
    multiply: Callable[[Array], Array], order: int, dtype: np.dtype[Any], count: int
) -> Eigenpairs | None:
    """Return None where a full decomposition would be quicker or safer."""
    size, most, block = _first_size(count), order * 3 // 4, block_rows(dtype)
    if size > order // 2:
        return None
    lanczos = Lanczos(multiply, order, dtype)
    while size <= most:
        fits_in_memory(2 * size * order * dtype.itemsize, f"finding {count:,} eigenvectors")
        with _blas_threads(1):
            lanczos.grow(size)
        values, weights = _decompose(lanczos.projection(), count)
        noise = np.finfo(dtype).eps * lanczos.norm
        settled = lanczos.residuals(weights) <= _TOLERANCE[dtype.itemsize] * abs(values) + noise
        if settled.all():
            # A block finds no more copies of one eigenvalue than it has rows.
            first, last = values[:-block], values[block - 1 : -1]
            if np.any((first - last <= 1e-3 * last) & (last - values[-1] > 16 * noise)):
                return None
            return Eigenpairs(values, *lanczos.vectors_and_images(values, weights))
        size = lanczos.size + max(2 * int(count - settled.argmin()) + block, lanczos.size // 8)
    return None


def _decompose(matrix: Array, count: int) -> tuple[Array, Array]:
    dtype, size = float_type(matrix), len(matrix)
    what = f"a full decomposition of a {size:,} x {size:,} matrix"
    fits_in_memory((4 * size + count) * size * dtype.itemsize, what)
    if size > dense.MAX_EIGEN_SIZE:
        raise TooLargeError(f"{what} is past LAPACK's limit: ask for fewer components")
    largest = max(float(matrix.max()), -float(matrix.min()))
    if not np.isfinite(largest):
        raise FloatingPointError
    exponent = np.frexp(largest)[1]
    scaled = np.ldexp(matrix, -exponent, dtype=dtype, order="C")
    with _blas_threads(get_threads() if size >= _THREADED_SIZE else 1):
        # Only now that scipy.linalg has loaded: racing another thread to it can deadlock.
        from palmcore import _blas

        routines = _blas.FLOAT64 if dtype.itemsize == 8 else _blas.FLOAT32
        values, vectors = core_for(dtype).largest_eigenpairs(routines, scaled, count)
    with np.errstate(over="raise"):
        return np.ldexp(values, exponent), vectors


@contextmanager
def _blas_threads(count: int) -> Iterator[None]:
    """Lower BLAS's threads to `count`. The setting is the process's, so callers take turns."""
    with _turns.setdefault(os.getpid(), threading.Lock()):
        pools = _blas_pools()
        larger = [pool.filepath for pool in pools.lib_controllers if pool.num_threads > count]
        with pools.select(filepath=larger).limit(limits=count):
            yield


@cache
def _blas_pools() -> Any:
    import scipy.linalg  # noqa: F401  Its pool must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
