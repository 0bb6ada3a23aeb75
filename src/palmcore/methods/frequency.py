"""The lowest frequencies of a crop: the baselines of Ekinci and Aykut (2007)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import one_of, shown, whole_number
from palmcore.errors import InputError
from palmcore.methods.base import checked_images
from palmcore.methods.wavelet import SeparableTransformer
from palmcore.ops.precision import Array
from palmcore.ops.separable import separable_magnitudes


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
        # The core halves its work for rows that are symmetric or antisymmetric to the last bit.
        waves = (waves + waves[:, ::-1] * (-1) ** frequencies) / 2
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
        waves = np.exp(-2j * np.pi / length * frequencies * np.arange(length))
        waves = (waves + waves[:, -np.arange(length)].conj()) / 2  # Exactly mirrored, as in DCT.
        return np.asarray(np.vstack([waves.real, waves.imag]) / np.sqrt(length))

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
        if self.values == "complex":
            upper, lower = np.split(self._products(X), 2, axis=1)
            columns = self.kept_.shape[1]
            real = upper[..., :columns] - lower[..., columns:]
            imaginary = lower[..., :columns] + upper[..., columns:]
            return np.hstack([real[:, self.kept_], imaginary[:, self.kept_]])
        images = checked_images(self, X, fitting=False)
        block = separable_magnitudes(images, self.left_, self.right_, standardize=self.standardize)
        return block.reshape(-1, self.kept_.size).compress(self.kept_.ravel(), axis=1)
