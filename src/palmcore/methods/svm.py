"""The support vector machine that Ekinci and Aykut (2007) compare with WED."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.svm import SVC

from palmcore.checks import real_number
from palmcore.errors import InputError
from palmcore.methods.base import Classifier, checked_rows, require_fitted
from palmcore.ops.kernels import kernel_matrix
from palmcore.ops.precision import Array, require_finite
from palmcore.ops.products import column_moments

_BLOCK = 2**21  # Values in a temporary array.
# libsvm cannot be interrupted, and with an extreme C it might never stop.
_MOST_STEPS = 10**7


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
        C, tol = real_number(self.C, "C", above=0), real_number(self.tol, "tol", least=1e-12)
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
            machine = SVC(C=C, kernel="precomputed", tol=tol, max_iter=_MOST_STEPS)
            machine.fit(kernel_matrix(scaled, gamma=self.gamma_), members)

        self.support_vectors_ = scaled[machine.support_]
        weights, self.intercepts_ = _pairwise_machines(machine, members[machine.support_])
        # +1 for the first class of each pair and -1 for the second.
        sides = np.concatenate(np.triu_indices(classes, 1))
        pairs = np.tile(np.arange(len(self.intercepts_)), 2)
        signs = csr_array((np.repeat([1.0, -1.0], len(pairs) // 2), (sides, pairs)))
        # Plain arrays, so that a pickled model does not depend on SciPy's internals.
        self.weights_, self.sides_ = ((m.data, m.indices, m.indptr) for m in (weights, signs))
        return self

    def class_scores(self, X: ArrayLike) -> Array:
        require_fitted(self, "sides_")
        probes, classes = checked_rows(self, X, fitting=False), len(self.classes_)
        scores = np.empty((len(probes), classes))
        weights = csr_array(self.weights_, (len(self.intercepts_), len(self.support_vectors_)))
        sides = csr_array(self.sides_, (classes, len(self.intercepts_)))
        step = max(8, _BLOCK // max(weights.shape))
        for start in range(0, len(probes), step):
            scaled = self._scaled(probes[start : start + step])
            kernel = kernel_matrix(scaled, self.support_vectors_, gamma=self.gamma_)
            margins = weights @ kernel.T
            margins += self.intercepts_[:, None]
            lead = (sides @ margins).T
            # Class i is second in i pairs, and takes each of those votes unless the first does.
            votes = (sides @ np.greater_equal(margins, 0, out=margins)).T + np.arange(classes)
            scores[start : start + step] = votes + lead / (3 * (np.abs(lead) + 1))
        return scores

    def _scaled(self, rows: Array) -> Array:
        require_finite(X=rows)
        return np.asarray((rows - self.mean_) / self.scale_, np.float64)


def _pairwise_machines(machine: SVC, owners: Array) -> tuple[csr_array, Array]:
    """Unpack libsvm's layout into a row of support vector weights for each pair of classes."""
    classes = len(machine.classes_)
    sign = -1 if classes == 2 else 1  # SVC turns a lone pair round.
    rivals, vectors = np.nonzero(machine.dual_coef_)
    weights, own = sign * machine.dual_coef_[rivals, vectors], owners[vectors]
    rivals += rivals >= own
    first, second = np.minimum(own, rivals), np.maximum(own, rivals)
    pairs = first * (2 * classes - first - 3) // 2 + second - 1
    shape = len(machine.intercept_), len(owners)
    return csr_array((weights, (pairs, vectors)), shape), sign * machine.intercept_
