"""l1 sparse coding. Atoms are the rows of D and signals the rows of Y; one signal may be 1-D."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore._core import sparse as core
from palmcore.checks import fits_in_memory, real_array, real_number
from palmcore.errors import InputError


class ConvergenceWarning(UserWarning):
    """The solver could not prove that a solution is within `tol`."""


class SparseCode(NamedTuple):
    """Solutions with their proofs: one row or value for each signal."""

    coefficients: NDArray[Any]
    gap: NDArray[np.float64]
    """The duality gap, relative to |y|^2 / 2 with `lam` and to |x|_1 with `sigma`."""
    residual_norm: NDArray[np.float64]
    converged: NDArray[np.bool_]
    infeasible: NDArray[np.bool_]
    """No x comes within `sigma`; the coefficients are the least-squares fit of least l1 norm."""


def sparse_code(
    D: ArrayLike,
    Y: ArrayLike,
    *,
    lam: float | None = None,
    sigma: float | None = None,
    tol: float = 1e-6,
) -> SparseCode:
    """Solve the lasso or basis pursuit denoising, and report on each signal.

    Unlike `lasso` and `basis_pursuit`, it neither warns nor raises about a signal that fails.

    Args:
        D: The dictionary, with one atom in each row.
        Y: One signal, or a matrix with one signal in each row.
        lam: The lasso's penalty, as in `lasso`. Give either this or `sigma`.
        sigma: The largest residual allowed, as in `basis_pursuit`.
        tol: The largest relative duality gap at which a signal counts as solved.

    Returns:
        The coefficients, with each signal's duality gap, residual and outcome.

    Raises:
        InputError: The shapes do not fit, a value is NaN or infinite, or an option is out of range.
        TooLargeError: The coefficients would not fit in memory.
    """
    if (lam is None) == (sigma is None):
        raise InputError("give either lam or sigma")
    constrained = lam is None
    level = (
        real_number(sigma, "sigma", least=0) if constrained else real_number(lam, "lam", above=0)
    )
    tol = real_number(tol, "tol", above=0)
    atoms, signals = real_array(D, "D", 2), real_array(Y, "Y", 1, 2)
    if atoms.size == 0:
        raise InputError(f"D must hold at least one atom, but its shape is {atoms.shape}")
    if atoms.shape[1] != signals.shape[-1]:
        raise InputError(
            f"atoms and signals are rows of equal length, but D has {atoms.shape[1]} columns "
            f"and Y has {signals.shape[-1]}"
        )
    dtype = np.dtype(np.float32 if atoms.dtype == signals.dtype == np.float32 else np.float64)
    rows = np.atleast_2d(signals)
    fits_in_memory(len(rows) * len(atoms) * dtype.itemsize, "the matrix of coefficients")
    fits_in_memory(4 * atoms.size, "the dictionary")
    coefficients, gap, residual_norm, status = core.solve(
        atoms.astype(dtype, copy=False), rows.astype(dtype, copy=False), constrained, level, tol
    )
    code = SparseCode(
        coefficients, gap, residual_norm, status == core.CONVERGED, status == core.INFEASIBLE
    )
    return code if signals.ndim == 2 else SparseCode(*(field[0] for field in code))


def warn_if_stalled(code: SparseCode) -> None:
    if count := np.count_nonzero(stalled := ~(code.converged | code.infeasible)):
        warnings.warn(
            f"{count} of {stalled.size} signals could not be solved to within tol in "
            f"{code.coefficients.dtype}; the largest relative gap is {code.gap.max():.2g}",
            ConvergenceWarning,
            stacklevel=3,
        )


def lasso(D: ArrayLike, Y: ArrayLike, lam: float, tol: float = 1e-6) -> NDArray[Any]:
    """For each signal y, find the x that minimises |y - D.T x|^2 / 2 + lam |x|_1.

    Args:
        D: The dictionary, with one atom in each row.
        Y: One signal, or a matrix with one signal in each row.
        lam: The penalty, above zero. A larger one leaves fewer atoms in use.
        tol: The largest duality gap allowed, relative to |y|^2 / 2. That gap bounds how far the
            result is from the true minimum.

    Returns:
        One coefficient for each atom, in a row for each signal. They are float32 if D and Y both
        are, and otherwise float64.

    Raises:
        InputError: The shapes do not fit, a value is NaN or infinite, or an option is out of range.
        TooLargeError: The coefficients would not fit in memory.

    Warns:
        ConvergenceWarning: A solution could not be proved to lie within `tol`.
    """
    code = sparse_code(D, Y, lam=real_number(lam, "lam", above=0), tol=tol)
    warn_if_stalled(code)
    return code.coefficients


def basis_pursuit(
    D: ArrayLike, Y: ArrayLike, sigma: float = 0.0, tol: float = 1e-6
) -> NDArray[Any]:
    """For each signal y, find the x that minimises |x|_1 subject to |y - D.T x| <= sigma.

    Args:
        D: The dictionary, with one atom in each row.
        Y: One signal, or a matrix with one signal in each row.
        sigma: The largest residual allowed. A positive value gives basis pursuit denoising.
        tol: The largest duality gap allowed, relative to |x|_1. It also bounds how far the residual
            may exceed `sigma`, relative to |y|.

    Returns:
        One coefficient for each atom, in a row for each signal. They are float32 if D and Y both
        are, and otherwise float64.

    Raises:
        InputError: No x comes within `sigma` of some signal, the shapes do not fit, a value is NaN
            or infinite, or an option is out of range.
        TooLargeError: The coefficients would not fit in memory.

    Warns:
        ConvergenceWarning: A solution could not be proved to lie within `tol`.
    """
    code = sparse_code(D, Y, sigma=real_number(sigma, "sigma", least=0), tol=tol)
    if code.infeasible.any():
        first = np.argmax(code.infeasible)
        raise InputError(
            f"the problem is infeasible: signal {first} lies "
            f"{np.ravel(code.residual_norm)[first]:.6g} from the span of the atoms, "
            f"and sigma is {sigma:g}"
        )
    warn_if_stalled(code)
    return code.coefficients
