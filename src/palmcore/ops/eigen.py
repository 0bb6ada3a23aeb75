"""The largest eigenvalues of a symmetric matrix."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from palmcore._core import dense
from palmcore.errors import InputError, TooLargeError
from palmcore.ops.checks import fits_in_memory, whole_number
from palmcore.ops.lanczos import BLOCK, Lanczos
from palmcore.ops.precision import Array, core_for, float_type, not_finite, reference_rows
from palmcore.ops.products import inner_products
from palmcore.ops.runtime import get_threads

# The residual allowed, relative to each eigenvalue. Their own errors are near its square.
_TOLERANCE = {4: 1e-3, 8: 1e-7}
# Below this size BLAS gains less from its threads than ours lose while those spin afterwards.
_THREADED_SIZE = 1500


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
    try:
        if pairs := _iterate(matrix, count):
            return pairs
        values, vectors = _decompose(matrix, count)
        return Eigenpairs(values, vectors, inner_products(vectors, matrix))
    except FloatingPointError:
        raise not_finite(float_type(matrix), matrix=matrix) from None


def _iterate(matrix: Array, count: int) -> Eigenpairs | None:
    """Return None where a full decomposition would be quicker or safer."""
    dtype = float_type(matrix)
    size = 3 * count + (7 if dtype.itemsize == 4 else 12) * BLOCK
    most = len(matrix) * 3 // 4
    if size > most * 3 // 4:
        return None
    lanczos = Lanczos(matrix)
    while size <= most:
        lanczos.grow(size)
        values, weights = _decompose(lanczos.projection(), count)
        noise = np.finfo(dtype).eps * lanczos.norm
        settled = lanczos.residuals(weights) <= _TOLERANCE[dtype.itemsize] * abs(values) + noise
        if settled.all():
            # A block finds no more copies of one eigenvalue than it has rows.
            first, last = values[:-BLOCK], values[BLOCK - 1 : -1]
            if np.any((first - last <= 1e-3 * last) & (last - values[-1] > 16 * noise)):
                return None
            return Eigenpairs(values, *lanczos.vectors_and_images(values, weights))
        size = lanczos.size + max(2 * int(count - settled.argmin()) + BLOCK, lanczos.size // 8)
    return None


def _decompose(matrix: Array, count: int) -> tuple[Array, Array]:
    from palmcore import _blas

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
    routines = _blas.FLOAT64 if dtype.itemsize == 8 else _blas.FLOAT32
    with _blas_pools().limit(limits=get_threads() if size >= _THREADED_SIZE else 1):
        values, vectors = core_for(dtype).largest_eigenpairs(routines, scaled, count)
    with np.errstate(over="raise"):
        return np.ldexp(values, exponent), vectors


@cache
def _blas_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
