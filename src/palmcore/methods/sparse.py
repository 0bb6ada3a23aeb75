"""The sparse representation classifier of Wright and colleagues, as Li, Wang and Zhang use it."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from palmcore.checks import fits_in_memory, one_of, real_number
from palmcore.errors import InputError
from palmcore.methods.base import Classifier, checked_rows, require_fitted
from palmcore.methods.pixels import normalize_peaks
from palmcore.ops.precision import Array, float_type, require_finite
from palmcore.ops.sparse import sparse_code, warn_if_stalled

FORMS = ("penalized", "denoising", "basis_pursuit")
_BLOCK = 2**22  # Values in a temporary array.


class SRC(Classifier):
    """Codes a probe over all training rows, and picks the class whose share fits it best.

    Training rows and probes are scaled to unit length. A probe that cannot be fitted as closely as
    the form asks gets its least-squares fit of least l1 norm.

    Parameters
    ----------
    form : "penalized" is the lasso with `lam`, "denoising" allows a residual of `sigma`, and
        "basis_pursuit" allows none.
    lam, sigma, tol : As in `palmcore.ops.sparse_code`.

    Attributes
    ----------
    classes_, atoms_, members_ : The labels, the unit rows, and each row's index into the labels.
    """

    def __init__(
        self, form: str = "penalized", *, lam: float = 0.01, sigma: float = 0.05, tol: float = 1e-6
    ) -> None:
        self.form = form
        self.lam = lam
        self.sigma = sigma
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._problem()
        rows, self.members_ = self._training_set(X, y)
        self.atoms_ = _unit_rows(rows, float_type(rows))
        return self

    def coefficients(self, X: ArrayLike) -> Array:
        """Return each probe's coefficients, one for each training row."""
        probes = self._probes(X)
        result = np.empty((len(probes), len(self.atoms_)), probes.dtype)
        for part, coefficients in self._code(probes):
            result[part] = coefficients
        return result

    def residuals(self, X: ArrayLike) -> Array:
        """Return (n, n_classes) distances from each unit probe to its fit by one class's share."""
        probes = self._probes(X)
        classes = len(self.classes_)
        result = np.empty((len(probes), classes), probes.dtype)
        result[:] = np.sqrt(np.vecdot(probes, probes))[:, None]
        for part, coefficients in self._code(probes):
            rows, atoms, values = _nonzeros(coefficients)
            pairs, pair_of = np.unique(rows * classes + self.members_[atoms], return_inverse=True)
            shares = csr_array((values, (pair_of, atoms)), (len(pairs), len(self.atoms_)))
            step = max(1, _BLOCK // 16 // probes.shape[1])
            for start in range(0, len(pairs), step):
                row, column = np.divmod(pairs[start : start + step], classes)
                misses = shares[start : start + step] @ self.atoms_ - probes[part][row]
                result[part][row, column] = np.sqrt(np.vecdot(misses, misses))
        return result

    def class_scores(self, X: ArrayLike) -> Array:
        """Return the residuals, negated so that higher is more alike."""
        return -self.residuals(X)

    def sparsity_concentration(self, X: ArrayLike) -> Array:
        """Return each probe's sparsity concentration index; a low one suggests a stranger.

        It is 1 when one class holds all of the l1 norm, and 0 when all hold equal shares or none.
        """
        probes = self._probes(X)
        classes = len(self.classes_)
        result = np.empty(len(probes), probes.dtype)
        for part, coefficients in self._code(probes):
            rows, atoms, values = _nonzeros(coefficients)
            norms = np.zeros((len(coefficients), classes))
            np.add.at(norms, (rows, self.members_[atoms]), np.abs(values))
            totals = norms.sum(axis=1)
            largest = norms.max(axis=1) / np.where(totals > 0, totals, 1)
            result[part] = largest if classes == 1 else (classes * largest - 1) / (classes - 1)
        return np.clip(result, 0, 1)

    def _problem(self) -> dict[str, float]:
        tol = real_number(self.tol, "tol", above=0)
        if one_of(self.form, "form", FORMS) == "penalized":
            return {"lam": _below_one(real_number(self.lam, "lam", above=0), "lam"), "tol": tol}
        sigma = real_number(self.sigma, "sigma", least=0) if self.form == "denoising" else 0
        return {"sigma": _below_one(sigma, "sigma"), "tol": tol}

    def _probes(self, X: ArrayLike) -> Array:
        require_fitted(self, "atoms_")
        rows = checked_rows(self, X, fitting=False)
        fits_in_memory(len(rows) * len(self.classes_) * self.atoms_.itemsize, "the class scores")
        return _unit_rows(rows, self.atoms_.dtype)

    def _code(self, probes: Array) -> Iterator[tuple[slice, Array]]:
        step = max(64, _BLOCK // len(self.atoms_))
        for start in range(0, len(probes), step):
            part = slice(start, start + step)
            code = sparse_code(self.atoms_, probes[part], **self._problem())
            warn_if_stalled(code)
            yield part, code.coefficients


def _below_one(value: float, name: str) -> float:
    if value >= 1:
        raise InputError(f"{name} must be below 1, or every coefficient is zero; it is {value:g}")
    return value


def _unit_rows(rows: Array, dtype: np.dtype[np.floating]) -> Array:
    require_finite(X=rows)
    unit = rows.astype(float_type(rows), order="C")
    normalize_peaks(unit)
    unit /= np.maximum(np.sqrt(np.vecdot(unit, unit)), 1)[:, None]  # A zero row stays so.
    return unit.astype(dtype, copy=False)


def _nonzeros(coefficients: Array) -> tuple[Array, Array, Array]:
    places = np.flatnonzero(coefficients != 0)
    rows, atoms = np.divmod(places, coefficients.shape[1])
    return rows, atoms, coefficients.ravel()[places]
