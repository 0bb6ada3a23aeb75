"""The lowest frequencies of a crop: the baselines of Ekinci and Aykut (2007)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import one_of, shown, whole_number
from palmcore.errors import InputError
from palmcore.methods.wavelet import SeparableTransformer
from palmcore.ops.precision import Array


class DCT(SeparableTransformer):
    """The lowest `size` x `size` coefficients of the orthonormal DCT-II, flattened.

    Parameters
    ----------
    size : Coefficients kept along each axis, or all of a shorter one.
    standardize : First give each crop zero mean and unit variance.
    """

    def __init__(self, size: int = 16, standardize: bool = True) -> None:
        self.size = size
        self.standardize = standardize

    def _operator(self, length: int) -> Array:
        frequencies = np.arange(min(whole_number(self.size, "size"), length))[:, None]
        waves = np.cos(np.pi / length * frequencies * (np.arange(length) + 0.5))
        return np.asarray(waves * np.sqrt(np.where(frequencies, 2, 1) / length))


class FFT(SeparableTransformer):
    """The block `[:size, :size]` of the orthonormal Fourier transform, less `[:skip, :skip]`.

    Parameters
    ----------
    size, skip : The defaults leave the paper's 247 coefficients.
    values : "magnitude", or "complex" for all the real parts and then all the imaginary parts.
    standardize : First give each crop zero mean and unit variance.
    """

    def __init__(
        self, size: int = 16, skip: int = 3, values: str = "magnitude", standardize: bool = True
    ) -> None:
        self.size = size
        self.skip = skip
        self.values = values
        self.standardize = standardize

    def _operator(self, length: int) -> Array:
        frequencies = np.arange(min(whole_number(self.size, "size"), length))[:, None]
        phases = 2 * np.pi / length * frequencies * np.arange(length)
        return np.asarray(np.vstack([np.cos(phases), -np.sin(phases)]) / np.sqrt(length))

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        super().fit(X)
        skip = whole_number(self.skip, "skip", 0)
        self.kept_ = np.ones((len(self.left_) // 2, len(self.right_) // 2), np.bool_)
        self.kept_[:skip, :skip] = False
        if not self.kept_.any():
            raise InputError(
                f"skip={shown(skip)} leaves none of the {self.kept_.shape} coefficients"
            )
        parts = 2 if one_of(self.values, "values", ("magnitude", "complex")) == "complex" else 1
        self._n_features_out = parts * int(self.kept_.sum())
        return self

    def transform(self, X: ArrayLike) -> Array:
        products = self._products(X)
        real, imaginary = (part[:, self.kept_] for part in complex_parts(products))
        if self.values == "complex":
            return np.hstack([real, imaginary])
        return magnitude(real, imaginary)


def complex_parts(products: Array, conjugate_right: bool = False) -> tuple[Array, Array]:
    """Combine the products of two operators that each stack real rows over imaginary ones."""
    rows, columns = products.shape[1] // 2, products.shape[2] // 2
    real_real, real_imaginary = products[:, :rows, :columns], products[:, :rows, columns:]
    imaginary_real, both = products[:, rows:, :columns], products[:, rows:, columns:]
    if conjugate_right:
        return real_real + both, imaginary_real - real_imaginary
    return real_real - both, imaginary_real + real_imaginary


def magnitude(real: Array, imaginary: Array) -> Array:
    """`np.hypot`, several times faster: the complex absolute value is vectorised."""
    values = np.empty(real.shape, np.result_type(real, np.complex64))
    values.real, values.imag = real, imaginary
    return np.abs(values)
