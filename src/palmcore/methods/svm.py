"""The support vector machine that Ekinci and Aykut (2007) compare with WED."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.svm import SVC

from palmcore.errors import InputError
from palmcore.methods.base import Classifier, checked_rows, require_fitted
from palmcore.ops.checks import real_number
from palmcore.ops.kernels import kernel_matrix
from palmcore.ops.precision import Array, require_finite
from palmcore.ops.products import column_moments

_BLOCK = 2**21  # Values in a temporary array.


class SVM(Classifier):
    """A Gaussian C-SVM for each pair of classes, trained by scikit-learn's `SVC`.

    Each feature is first given the same variance, and the variances sum to 1, so that one `gamma`
    suits every feature length. Scores are `SVC`'s: votes, with the margins breaking ties.

    Parameters
    ----------
    C, gamma, tol : As in `SVC`. The defaults of the first two are the paper's for PolyU-I.
    """

    def __init__(self, C: float = 100.0, gamma: float = 0.5, tol: float = 1e-3) -> None:
        self.C = C
        self.gamma = gamma
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        C, tol = real_number(self.C, "C", above=0), real_number(self.tol, "tol", above=0)
        self.gamma_ = real_number(self.gamma, "gamma", above=0)
        rows, members = self._training_set(X, y)
        classes = len(self.classes_)
        if classes < 2:
            raise InputError("an SVM cannot be fitted to 1 class")
        self.mean_, variances = column_moments(rows)
        self.scale_ = np.sqrt(variances * np.count_nonzero(variances))
        self.scale_[variances == 0] = np.inf
        scaled = self._scaled(rows)
        with warnings.catch_warnings():
            # Few images a class are usual here, and no sign of a regression problem.
            warnings.filterwarnings("ignore", "The number of unique classes")
            machine = SVC(C=C, kernel="precomputed", tol=tol)
            machine.fit(kernel_matrix(scaled, gamma=self.gamma_), members)

        # Each support vector's weight for its own class against every other, grouped by class.
        sign = -1 if classes == 2 else 1  # SVC turns a lone pair round.
        owners = members[machine.support_][:, None]
        rivals = np.arange(classes - 1) + (np.arange(classes - 1) >= owners)
        self.weights_ = np.zeros((len(owners), classes))
        np.put_along_axis(self.weights_, rivals, np.abs(machine.dual_coef_.T), axis=1)
        self.bounds_ = np.concatenate([[0], np.cumsum(machine.n_support_)])
        self.intercepts_ = np.zeros((classes, classes))
        self.intercepts_[np.triu_indices(classes, 1)] = sign * machine.intercept_
        self.support_vectors_ = scaled[machine.support_]
        return self

    def class_scores(self, X: ArrayLike) -> Array:
        require_fitted(self, "support_vectors_")
        probes, classes = checked_rows(self, X, fitting=False), len(self.classes_)
        scores = np.empty((len(probes), classes))
        step = max(1, _BLOCK // max(classes**2, len(self.weights_)))
        for start in range(0, len(probes), step):
            scaled = self._scaled(probes[start : start + step])
            kernel = kernel_matrix(scaled, self.support_vectors_, gamma=self.gamma_)
            scores[start : start + step] = self._vote(kernel)
        return scores

    def _scaled(self, rows: Array) -> Array:
        require_finite(X=rows)
        return np.asarray((rows - self.mean_) / self.scale_, np.float64)

    def _vote(self, kernel: Array) -> Array:
        classes = len(self.classes_)
        support = np.empty((len(kernel), classes, classes))
        for own in range(classes):
            part = slice(*self.bounds_[own : own + 2])
            np.matmul(kernel[:, part], self.weights_[part], out=support[:, own])
        support += self.intercepts_
        margins = support - support.transpose(0, 2, 1)
        lead = margins.sum(axis=2)
        return np.asarray(np.count_nonzero(margins > 0, axis=2) + lead / (3 * (np.abs(lead) + 1)))
