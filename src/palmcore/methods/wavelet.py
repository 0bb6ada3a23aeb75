"""The lowest wavelet subband of a crop, as in Ekinci and Aykut (2007)."""

from functools import lru_cache
from typing import Self

import numpy as np
import pywt
from numpy.typing import ArrayLike

from palmcore.checks import shown, whole_number
from palmcore.errors import InputError
from palmcore.methods.base import checked_images
from palmcore.methods.pixels import CropTransformer
from palmcore.ops.precision import Array
from palmcore.ops.separable import separable_transform


class SeparableTransformer(CropTransformer):
    """Turns (n, h, w) crops into rows, by one linear operator along each axis."""

    standardize: bool

    def _operator(self, length: int) -> Array:
        """Return the matrix, with `length` columns, for an axis of that length."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the crops' shape. Nothing is learnt from their pixels."""
        height, width = checked_images(self, X, fitting=True).shape[1:]
        self.left_, self.right_ = self._operator(height), self._operator(width)
        self._n_features_out = len(self.left_) * len(self.right_)
        return self

    def transform(self, X: ArrayLike) -> Array:
        return self._products(X).reshape(-1, self._n_features_out)

    def _products(self, X: ArrayLike) -> Array:
        images = checked_images(self, X, fitting=False)
        return separable_transform(images, self.left_, self.right_, standardize=self.standardize)


class DWT(SeparableTransformer):
    """The lowest subband of the periodised two-dimensional wavelet transform, flattened.

    It equals `pywt.wavedec2(crop, wavelet, "periodization", level)[0]`.

    Parameters
    ----------
    wavelet : The name of a discrete PyWavelets wavelet.
    level : How many times each side is halved. None halves until the longer is at most `size`.
    size : Used when `level` is None: 16 is level 3 for a 128x128 crop, and 32 is level 2.
    standardize : First give each crop zero mean and unit variance. A flat crop gives zeros.
    """

    def __init__(
        self,
        wavelet: str = "db4",
        level: int | None = None,
        size: int = 16,
        standardize: bool = True,
    ) -> None:
        self.wavelet = wavelet
        self.level = level
        self.size = size
        self.standardize = standardize

    def _operator(self, length: int) -> Array:
        if not isinstance(self.wavelet, str) or self.wavelet not in pywt.wavelist(kind="discrete"):
            wrong = shown(self.wavelet)
            raise InputError(f"wavelet must name a discrete wavelet, such as db4, not {wrong}")
        longer = max(self.image_shape_)
        if self.level is None:
            level = ((longer - 1) // whole_number(self.size, "size")).bit_length()
        else:
            level = whole_number(self.level, "level", 0, (longer - 1).bit_length())
        return _lowpass(self.wavelet, level, length).copy()


@lru_cache(maxsize=8)
def _lowpass(wavelet: str, level: int, length: int) -> Array:
    operator = np.eye(length)
    for _ in range(level):
        operator = pywt.dwt(operator, wavelet, "periodization")[0]
    return operator.T
