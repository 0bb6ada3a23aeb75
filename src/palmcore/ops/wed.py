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
    """Find each probe's nearest mean by weighted Euclidean distance.

    Args:
        X: The probes, of shape (n, features).
        means: One row for each class, of shape (classes, features).
        scale: Each feature's standard deviation. A feature whose deviation is zero is ignored.

    Returns:
        The index of each probe's nearest mean, and its squared distance. The lower index wins a
        tie.

    Raises:
        InputError: The shapes do not fit, a value is NaN or infinite, or a deviation is negative.
    """
    indices, distances = wed_top_k(X, means, scale, 1)
    return indices.ravel(), distances.ravel()


def wed_top_k(
    X: ArrayLike, means: ArrayLike, scale: ArrayLike, k: int
) -> tuple[NDArray[np.int64], Array]:
    """Find each probe's `k` nearest means by weighted Euclidean distance.

    Args:
        X: The probes, of shape (n, features).
        means: One row for each class, of shape (classes, features).
        scale: Each feature's standard deviation. A feature whose deviation is zero is ignored.
        k: How many to find, from 1 to the number of means.

    Returns:
        Their indices and their squared distances, each of shape (n, k), with the nearest first.

    Raises:
        InputError: The shapes do not fit, a value is NaN or infinite, or a deviation is negative.
        TooLargeError: The lists would not fit in memory.
    """
    means, scale = _checked(means, scale)
    X = feature_rows(X, "X", len(scale))
    dtype, k = float_type(X, means), _checked_k(k, X, means)
    try:
        if _is_long_list(k, means):
            return _by_sorting(X, means, scale, k, dtype, direct=False)
        return core_for(dtype).wed_nearest(X, means, scale, k)
    except FloatingPointError:
        raise not_finite(dtype, X=X, means=means, scale=scale) from None


def wed_distances(X: ArrayLike, means: ArrayLike, scale: ArrayLike) -> Array:
    """Measure the weighted Euclidean distance from every probe to every mean.

    Args:
        X: The probes, of shape (n, features).
        means: One row for each class, of shape (classes, features).
        scale: Each feature's standard deviation. A feature whose deviation is zero is ignored.

    Returns:
        The squared distances, of shape (n, classes).

    Raises:
        InputError: The shapes do not fit, a value is NaN or infinite, or a deviation is negative.
        TooLargeError: The matrix would not fit in memory.
    """
    means, scale = _checked(means, scale)
    X = feature_rows(X, "X", len(scale))
    dtype = float_type(X, means)
    fits_in_memory(len(X) * len(means) * dtype.itemsize, "the matrix of distances")
    try:
        return core_for(dtype).wed_distances(X, means, scale, False)
    except FloatingPointError:
        raise not_finite(dtype, X=X, means=means, scale=scale) from None


class WedIndex:
    """Means prepared once for many searches, which matters when each brings few probes.

    It computes in the type of `means`, and reads that array in place: do not change it afterwards.

    Args:
        means: One row for each class, of shape (classes, features).
        scale: Each feature's standard deviation. A feature whose deviation is zero is ignored.

    Raises:
        InputError: The shapes do not fit, a value is NaN or infinite, or a deviation is negative.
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
        """Return the indices and squared distances of each probe's `k` nearest means.

        The arguments, results and errors are those of `wed_top_k`.
        """
        X = feature_rows(X, "X", len(self._scale))
        k = _checked_k(k, X, self._means)
        try:
            if _is_long_list(k, self._means):
                return _by_sorting(X, self._means, self._scale, k, self._dtype, direct=True)
            return self._search(X, k)
        except FloatingPointError:
            raise not_finite(self._dtype, X=X) from None


def _is_long_list(k: int, means: Array) -> bool:
    """A long list leaves the index little to rule out, and NumPy sorts faster than its heap."""
    return k > 12 + len(means) // 100


def _by_sorting(
    X: Array, means: Array, scale: Array, k: int, dtype: np.dtype[Any], *, direct: bool
) -> tuple[NDArray[np.int64], Array]:
    """`direct` sums each distance by itself, as the index does, where products lose a few bits."""
    indices, least = np.empty((len(X), k), np.int64), np.empty((len(X), k), dtype)
    step = max(48 if direct else 192, 2**17 // len(means))
    index_bits = (1 << len(means).bit_length()) - 1
    for start in range(0, len(X), step):
        part = slice(start, start + step)
        distances = core_for(dtype).wed_distances(X[part], means, scale, direct)
        # Sorting is several times as fast as argsort, so each distance's last bits hold its index.
        keys = distances.astype(np.float64).view(np.int64)
        keys &= ~index_bits
        keys |= np.arange(len(means))
        if 2 * k < len(means):
            keys.partition(k, axis=1)
            keys = keys[:, : k + 1]
        keys.sort(axis=1)
        order = keys[:, :k] & index_bits
        if distances.itemsize == 8:  # Only there can those bits have held part of a distance.
            close = ((keys[:, 1:] ^ keys[:, :-1]) <= index_bits).any(axis=1)
            order[close] = distances[close].argsort(axis=1, kind="stable")[:, :k]
        indices[part], least[part] = order, _pick(distances, order)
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
