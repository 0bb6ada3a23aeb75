"""Weighted Euclidean distance: the sum over features of ((x - mean) / scale) ** 2.

`scale` holds each feature's standard deviation, and a feature whose deviation is zero is ignored.
Distances are float64 if the probes or the means are, and otherwise float32.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import fits_in_memory, whole_number
from palmcore.errors import InputError
from palmcore.ops.precision import (
    Array,
    core_for,
    feature_rows,
    float_type,
    not_finite,
    readable,
    reference_rows,
)


def wed_nearest(
    X: ArrayLike, means: ArrayLike, scale: ArrayLike
) -> tuple[NDArray[np.int64], Array]:
    """Return each row's nearest mean and its squared distance. The lower index wins a tie."""
    indices, distances = wed_top_k(X, means, scale, 1)
    return indices.ravel(), distances.ravel()


def wed_top_k(
    X: ArrayLike, means: ArrayLike, scale: ArrayLike, k: int
) -> tuple[NDArray[np.int64], Array]:
    """Return each row's k nearest means and their squared distances, nearest first, as (n, k)."""
    means, scale = _checked(means, scale)
    X = feature_rows(X, "X", len(scale))
    dtype, k = float_type(X, means), _checked_k(k, X, means)
    if k > 12 + len(means) // 100:
        return _by_sorting(X, means, scale, k)
    try:
        return core_for(dtype).wed_nearest(X, means, scale, k)
    except FloatingPointError:
        raise not_finite(dtype, X=X, means=means, scale=scale) from None


def wed_distances(X: ArrayLike, means: ArrayLike, scale: ArrayLike) -> Array:
    """Return the (len(X), len(means)) squared distances."""
    means, scale = _checked(means, scale)
    X = feature_rows(X, "X", len(scale))
    dtype = float_type(X, means)
    fits_in_memory(len(X) * len(means) * dtype.itemsize, "the matrix of distances")
    try:
        return core_for(dtype).wed_distances(X, means, scale)
    except FloatingPointError:
        raise not_finite(dtype, X=X, means=means, scale=scale) from None


class WedIndex:
    """Means prepared once for many searches, which matters when each brings few probes.

    It computes in the type of `means`, and reads that array in place: do not change it afterwards.
    """

    def __init__(self, means: ArrayLike, scale: ArrayLike) -> None:
        self._means, self._scale = _checked(means, scale)
        self._dtype = float_type(self._means)
        try:
            self._search = core_for(self._dtype).WedIndex(self._means, self._scale).search
        except FloatingPointError:
            raise not_finite(self._dtype, means=self._means, scale=self._scale) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return WedIndex, (self._means, self._scale)

    def top_k(self, X: ArrayLike, k: int = 1) -> tuple[NDArray[np.int64], Array]:
        """Return what `wed_top_k` does."""
        X = feature_rows(X, "X", len(self._scale))
        try:
            return self._search(X, _checked_k(k, X, self._means))
        except FloatingPointError:
            raise not_finite(self._dtype, X=X) from None


def _by_sorting(X: Array, means: Array, scale: Array, k: int) -> tuple[NDArray[np.int64], Array]:
    """A long list leaves the index little to rule out, and NumPy sorts faster than its heap."""
    indices, least = np.empty((len(X), k), np.int64), np.empty((len(X), k), float_type(X, means))
    step = max(192, 2**20 // len(means))
    for start in range(0, len(X), step):
        part = slice(start, start + step)
        distances = wed_distances(X[part], means, scale)
        if 4 * k < len(means):
            order = distances.argpartition(k, axis=1)[:, : k + 1]
            order = _pick(order, _pick(distances, order).argsort(axis=1))
        else:
            order = distances.argsort(axis=1)[:, : k + 1]
        ordered = _pick(distances, order)
        tied = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
        order[tied] = distances[tied].argsort(axis=1, kind="stable")[:, : k + 1]
        indices[part], least[part] = order[:, :k], ordered[:, :k]
    return indices, least


def _pick(values: Array, columns: Array) -> Array:
    return np.asarray(values.take(columns + values.shape[1] * np.arange(len(values))[:, None]))


def _checked(means: ArrayLike, scale: ArrayLike) -> tuple[Array, Array]:
    means, scale = reference_rows(means, "means"), readable(scale, "scale", 1)
    if len(scale) != means.shape[1]:
        raise InputError(f"scale has {len(scale)} values, but means has {means.shape[1]} features")
    return means, scale


def _checked_k(k: int, X: Array, means: Array) -> int:
    if type(k) is not int or k != 1:
        k = whole_number(k, "k", 1, len(means))
        fits_in_memory(len(X) * k * 16, "the list of nearest means")
    return k
