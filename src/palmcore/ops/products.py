"""Matrix products and column statistics on the core's threads, read in place from any strides."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palmcore._core import dense
from palmcore.checks import fits_in_memory, real_array
from palmcore.errors import InputError
from palmcore.ops.precision import (
    FLOAT64,
    Array,
    core_for,
    feature_rows,
    float_type,
    not_finite,
    reference_rows,
)


def inner_products(
    X: ArrayLike, Y: ArrayLike | None = None, *, origin: ArrayLike | None = None
) -> Array:
    """Return `(X - origin) @ Y.T`: in float64 if either has that type, and otherwise float32.

    Y defaults to X, and `origin` has a value for each feature.
    """
    X = feature_rows(X, "X")
    Y = X if Y is None else feature_rows(Y, "Y", X.shape[1])
    dtype = float_type(X, Y)
    fits_in_memory(len(X) * len(Y) * dtype.itemsize, f"a {len(X):,} x {len(Y):,} product")
    offset = None if origin is None else _offset(origin, X, dtype)
    try:
        return core_for(dtype).inner_products(X, offset, False, Y, None, False)
    except FloatingPointError:
        raise not_finite(dtype, X=X, Y=Y, **_named(offset)) from None


def combine_rows(weights: ArrayLike, X: ArrayLike, *, origin: ArrayLike | None = None) -> Array:
    """Return `weights @ (X - origin)`, typed like `inner_products`."""
    X = reference_rows(X, "X")
    weights = feature_rows(weights, "weights", len(X))
    dtype = float_type(weights, X)
    fits_in_memory(len(weights) * X.shape[1] * dtype.itemsize, "the product")
    offset = None if origin is None else _offset(origin, X, dtype)
    try:
        return core_for(dtype).inner_products(weights, None, False, X, offset, True)
    except FloatingPointError:
        raise not_finite(dtype, weights=weights, X=X, **_named(offset)) from None


def column_moments(X: ArrayLike) -> tuple[Array, Array]:
    """Return each column's mean and variance in float64. A constant column's variance is zero."""
    X = reference_rows(X, "X")
    try:
        means, variances = dense.column_moments(X)
    except FloatingPointError:
        raise not_finite(FLOAT64, X=X) from None
    return means, variances


def scatter_matrix(X: ArrayLike, mean: ArrayLike, *, gram: bool = False) -> Array:
    """Return `(X - mean).T @ (X - mean)`, or with `gram` the product in the other order."""
    X = reference_rows(X, "X")
    dtype, size = float_type(X), X.shape[0 if gram else 1]
    fits_in_memory(size * size * dtype.itemsize, f"a {size:,} x {size:,} scatter matrix")
    linear = dense.Kernel(0, 1, 0, 1, 0)
    offset = _offset(mean, X, dtype)
    try:
        if gram and dense.suits_byte_gram(X):
            return dense.byte_gram(X, offset)
        return core_for(dtype).training_kernel(X, offset, not gram, linear, False)[0]
    except FloatingPointError:
        raise not_finite(dtype, X=X) from None


def _offset(origin: ArrayLike, X: Array, dtype: np.dtype[Any]) -> Array:
    offset = np.ascontiguousarray(real_array(origin, "origin", 1), dtype)
    if len(offset) != X.shape[1]:
        raise InputError(f"origin has {len(offset)} values, but X has {X.shape[1]} features")
    return offset


def _named(offset: Array | None) -> dict[str, Array]:
    return {} if offset is None else {"origin": offset}
