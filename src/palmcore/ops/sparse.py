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
    """Solutions with their proofs: one row or value a signal."""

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
    """Solve the lasso (`lam`) or basis pursuit denoising (`sigma`), reporting on each signal.

    Unlike `lasso` and `basis_pursuit`, it neither warns nor raises about a signal that fails.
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
    """Minimise |y - D.T x|^2 / 2 + lam |x|_1, and return one row of coefficients a signal.

    `tol` bounds the duality gap relative to |y|^2 / 2. `ConvergenceWarning` says if it does not.
    """
    code = sparse_code(D, Y, lam=real_number(lam, "lam", above=0), tol=tol)
    warn_if_stalled(code)
    return code.coefficients


def basis_pursuit(
    D: ArrayLike, Y: ArrayLike, sigma: float = 0.0, tol: float = 1e-6
) -> NDArray[Any]:
    """Minimise |x|_1 subject to |y - D.T x| <= sigma. A positive `sigma` is the denoising form.

    `tol` bounds the duality gap relative to |x|_1, and the residual's excess relative to |y|.
    A signal that no x can reach raises `InputError`.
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
