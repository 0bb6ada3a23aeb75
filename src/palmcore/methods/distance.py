"""Classifiers by Euclidean distance. Their scores are negative squared distances."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from palmcore.checks import one_of
from palmcore.methods.base import Classifier, checked_rows, require_fitted
from palmcore.ops.precision import Array, float_type, require_finite
from palmcore.ops.products import column_moments
from palmcore.ops.wed import WedIndex, wed_distances

# Values in a temporary array.
_BLOCK = 2**20


class _NearestMean(Classifier):
    def _scale(self, total: Array, within: Array) -> Array:
        """Choose each feature's scale from its variance overall and within the classes."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, members = self._training_set(X, y)
        means, total, within = _class_statistics(rows, members)
        self.scale_ = self._scale(total, within).astype(means.dtype)
        self.means_ = means
        self.index_ = WedIndex(self.means_, self.scale_)
        return self

    def predict(self, X: ArrayLike) -> Array:
        require_fitted(self, "index_")
        return self.classes_[self.index_.top_k(checked_rows(self, X, fitting=False))[0].ravel()]

    def class_scores(self, X: ArrayLike) -> Array:
        require_fitted(self, "index_")
        distances = wed_distances(checked_rows(self, X, fitting=False), self.means_, self.scale_)
        return np.asarray(np.negative(distances, out=distances))


class WED(_NearestMean):
    """The nearest class mean, with each feature divided by its standard deviation.

    A feature whose deviation is zero is ignored.

    Parameters
    ----------
    deviation : "total" is over the whole training set, as in Ekinci and Aykut (2007). "within" is
        pooled within the classes; where no class varies, as with one image each, it is the total.

    Attributes
    ----------
    classes_, means_, scale_ : The labels, their mean rows, and each feature's deviation.
    """

    def __init__(self, deviation: str = "total") -> None:
        self.deviation = deviation

    def _scale(self, total: Array, within: Array) -> Array:
        pooled = one_of(self.deviation, "deviation", ("total", "within")) == "within"
        return np.asarray(np.sqrt(within if pooled and within.any() else total))


class LED(_NearestMean):
    """The nearest class mean, unweighted."""

    def _scale(self, total: Array, within: Array) -> Array:
        return np.ones_like(total)


class NearestNeighbor(Classifier):
    """The class of the nearest training row."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, members = self._training_set(X, y)
        require_finite(X=rows)
        order = np.argsort(members, kind="stable")
        self.rows_, self.members_ = rows[order], members[order]
        self.index_ = WedIndex(self.rows_, np.ones(rows.shape[1]))
        return self

    def predict(self, X: ArrayLike) -> Array:
        require_fitted(self, "index_")
        nearest = self.index_.top_k(checked_rows(self, X, fitting=False))[0].ravel()
        return np.asarray(self.classes_[self.members_[nearest]])

    def class_scores(self, X: ArrayLike) -> Array:
        require_fitted(self, "index_")
        probes = checked_rows(self, X, fitting=False)
        scores = np.empty((len(probes), len(self.classes_)), float_type(probes, self.rows_))
        starts = np.searchsorted(self.members_, np.arange(len(self.classes_)))
        ones = np.ones(probes.shape[1])
        step = max(768, 4 * _BLOCK // len(self.rows_))
        for start in range(0, len(probes), step):
            distances = wed_distances(probes[start : start + step], self.rows_, ones)
            np.minimum.reduceat(distances, starts, axis=1, out=scores[start : start + step])
        return np.asarray(np.negative(scores, out=scores))


def _class_statistics(rows: Array, members: Array) -> tuple[Array, Array, Array]:
    """Return the class means, and each feature's variance overall and within the classes."""
    centre, total = column_moments(rows)
    sizes = np.bincount(members)
    averaging = csr_array((1 / sizes[members], (members, np.arange(len(rows)))))
    means = np.empty((len(sizes), rows.shape[1]), float_type(rows))
    within = np.empty_like(total)
    step = max(16, _BLOCK // 16 // len(rows))
    for start in range(0, rows.shape[1], step):
        part = slice(start, start + step)
        gaps = rows[:, part] - centre[part]
        class_gaps = averaging @ gaps
        means[:, part] = class_gaps + centre[part]
        gaps -= class_gaps[members]
        within[part] = np.einsum("ij,ij->j", gaps, gaps) / max(len(rows) - len(sizes), 1)
    within[within < 1e-24 * total] = 0  # Only the rounding of a mean of equal values.
    return means, total, within
