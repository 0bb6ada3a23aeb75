"""Kernel matrices, with centring in feature space."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palmcore._core import dense
from palmcore.checks import fits_in_memory, flag, one_of, real_number, whole_number
from palmcore.ops.precision import (
    FLOAT32,
    FLOAT64,
    Array,
    core_for,
    feature_rows,
    float_type,
    not_finite,
    reference_rows,
)

_KINDS = {"linear": 0, "poly": 1, "polynomial": 1, "rbf": 2, "gaussian": 2, "sigmoid": 3}
_LINEAR, _POLYNOMIAL, _GAUSSIAN, _SIGMOID = range(4)


def kernel_matrix(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    kernel: str = "rbf",
    gamma: float | None = None,
    center: bool = False,
    *,
    degree: int = 3,
    coef0: float | None = None,
) -> Array:
    """Return the kernel between each row of X and each training row in Y, which defaults to X.

    | kernel               | value                       | default gamma and coef0              |
    |----------------------|-----------------------------|--------------------------------------|
    | "linear"             | x.y                         |                                      |
    | "poly", "polynomial" | (gamma x.y + coef0)**degree | 1 / mean squared norm, and 0         |
    | "rbf", "gaussian"    | exp(-gamma norm(x - y)**2)  | 1 / (2 * mean squared distance)      |
    | "sigmoid"            | tanh(gamma x.y + coef0)     | 1 / mean squared norm, and -1        |

    The means in that table are over the training rows.

    Args:
        X: Rows of features, of shape (n, features).
        Y: The training rows, of shape (m, features).
        kernel: One of the names above.
        gamma: The kernel's scale, or None for the default above.
        center: Whether to move the origin of feature space to the training rows' mean.
        degree: The polynomial's power.
        coef0: The constant in the polynomial or sigmoid, or None for the default above.

    Returns:
        An (n, m) matrix. It is float64 if X or Y is, and otherwise float32.

    Raises:
        InputError: The shapes do not fit, a value is NaN or infinite, the result overflows, or an
            option is out of range.
        TooLargeError: The matrix would not fit in memory.
    """
    training = reference_rows(X, "X") if Y is None else reference_rows(Y, "Y")
    X = training if Y is None else feature_rows(X, "X", training.shape[1])
    dtype, center = float_type(X, training), flag(center, "center")
    _check_size(len(X), len(training), dtype)
    try:
        fitted = FittedKernel(training, kernel, gamma, degree, coef0, center, dtype)
        return fitted.training_matrix() if Y is None else fitted.test_matrix(X)
    except FloatingPointError:
        raise not_finite(dtype, **({"X": X} if Y is None else {"X": X, "Y": training})) from None


class FittedKernel:
    """A kernel with its training rows. A result that is not finite raises FloatingPointError."""

    def __init__(
        self,
        rows: Array,
        kernel: str,
        gamma: float | None,
        degree: int,
        coef0: float | None,
        center: bool,
        dtype: np.dtype[Any],
    ) -> None:
        self.rows, self.center, self.dtype = rows, center, dtype
        self.kind = _KINDS[one_of(kernel, "kernel", _KINDS)]
        self.degree = whole_number(degree, "degree", 1, 1000)
        default_coef0 = -1.0 if self.kind == _SIGMOID else 0.0
        self.coef0 = default_coef0 if coef0 is None else real_number(coef0, "coef0")
        self.gamma = 1.0 if gamma is None else real_number(gamma, "gamma", above=0)
        self.working_dtype = dtype
        self.origin: Array | None = None
        # Each training row's mean kernel value, less 1 for the Gaussian.
        self.row_means: Array | None = None
        if (gamma is None and self.kind != _LINEAR) or (center and self.kind != _GAUSSIAN):
            self._adapt_to_rows(choose_gamma=gamma is None)
        if self.kind != _LINEAR and not 1e-25 < self.gamma < 1e25:
            self.working_dtype = FLOAT64

    def _adapt_to_rows(self, choose_gamma: bool) -> None:
        means, variances = dense.column_moments(self.rows)
        with np.errstate(over="ignore"):
            spread, distance = float(variances.sum()), float(np.square(means).sum())
        if self.kind == _LINEAR:
            # Centring the rows gives the same matrix as centring it, without the cancellation.
            self.origin = means.astype(self.dtype)
            return
        if choose_gamma:
            size = 4 * spread if self.kind == _GAUSSIAN else spread + distance
            self.gamma = 1 / size if size > 0 else 1.0
            if not 0 < self.gamma < np.inf:
                raise FloatingPointError
        if self.center and self.kind != _GAUSSIAN:
            constant = distance + abs(self.coef0) / self.gamma
            saturated = self.kind == _SIGMOID and abs(self.gamma * distance + self.coef0) > 2
            if constant > 30 * spread or saturated:
                self.working_dtype = FLOAT64  # Centring will cancel most digits of every value.

    def training_matrix(self) -> Array:
        size = len(self.rows)
        _check_size(size, size, self.dtype)
        if self.working_dtype != self.dtype:
            return self.test_matrix(self.rows)
        return self._symmetric()

    def test_matrix(self, X: Array) -> Array:
        if self.center and self.row_means is None:
            self._find_row_means()
        if self.working_dtype == self.dtype:
            return self._values(X, self.row_means)
        matrix = np.empty((len(X), len(self.rows)), FLOAT32)
        with np.errstate(over="raise"):
            for part in self.parts(len(X)):
                matrix[part] = self._values(X[part], self.row_means)
        return matrix

    def cancelled(self) -> float:
        """Return the size of what centring took from each row, in proportion to its rounding."""
        if self.row_means is None:
            return 0.0
        rounding = np.finfo(self.working_dtype).eps / np.finfo(self.dtype).eps
        return 2 * len(self.rows) * float(abs(self.row_means).max()) * float(rounding)

    def parts(self, count: int) -> Iterator[slice]:
        """Split `count` test rows so that the matrix of each part is small."""
        step = max(768, 2**22 // len(self.rows))
        return (slice(start, start + step) for start in range(0, count, step))

    def _find_row_means(self) -> None:
        if len(self.rows) <= 6000:  # Half the work, for the memory of the whole matrix.
            self._symmetric()
        else:
            blocks = (self._values(self.rows[part], None) for part in self.parts(len(self.rows)))
            self.row_means = np.concatenate([block.mean(1, dtype=FLOAT64) for block in blocks])

    def _symmetric(self) -> Array:
        matrix, means = core_for(self.working_dtype).training_kernel(
            self.rows, self.origin, False, self._function(), self.center
        )
        self.row_means = means if self.center else None
        return matrix

    def _values(self, X: Array, row_means: Array | None) -> Array:
        core = core_for(self.working_dtype)
        return core.test_kernel(X, self.rows, self.origin, self._function(), row_means)

    def _function(self) -> dense.Kernel:
        return dense.Kernel(self.kind, self.gamma, self.coef0, self.degree, float(self.center))


def _check_size(rows: int, cols: int, dtype: np.dtype[Any]) -> None:
    fits_in_memory(rows * cols * dtype.itemsize, f"a {rows:,} x {cols:,} kernel matrix in {dtype}")
