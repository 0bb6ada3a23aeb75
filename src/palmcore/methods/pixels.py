"""Features with a value for each pixel: the crop itself, or its directional representation."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import fits_in_memory, flag, one_of
from palmcore.methods.base import Transformer, checked_images
from palmcore.ops.filtering import orientation_map
from palmcore.ops.precision import Array, float_type, require_finite

_CHUNK_PIXELS = 2**16


class CropTransformer(Transformer):
    """Turns (n, h, w) crops into rows. Fitting notes their shape and learns nothing else."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class Pixels(CropTransformer):
    """The crop, flattened: no transform.

    Parameters
    ----------
    standardize : Give each crop zero mean and unit variance. A flat crop gives zeros.
    """

    def __init__(self, standardize: bool = True) -> None:
        self.standardize = standardize

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        height, width = checked_images(self, X, fitting=True).shape[1:]
        self._n_features_out = height * width
        return self

    def transform(self, X: ArrayLike) -> Array:
        images = checked_images(self, X, fitting=False)
        rows = images.reshape(len(images), self._n_features_out)
        require_finite(X=rows)
        if not flag(self.standardize, "standardize"):
            return rows
        dtype = float_type(rows)
        fits_in_memory(rows.size * dtype.itemsize, "standardising the crops")
        features = np.empty(rows.shape, dtype)
        count = max(1, _CHUNK_PIXELS // rows.shape[1])
        for start in range(0, len(rows), count):
            part, out = rows[start : start + count], features[start : start + count]
            # Taking off one pixel first leaves a flat crop at exactly zero.
            np.subtract(part, part[:, :1], out=out, dtype=dtype)
            if rows.dtype.kind == "f":
                normalize_peaks(out)
            out -= out.mean(axis=1, keepdims=True)
            deviations = np.sqrt(np.vecdot(out, out) / rows.shape[1])[:, None]
            out /= np.where(deviations > 0, deviations, 1)
        return features


def normalize_peaks(rows: Array) -> None:
    """Scale each row in place to a largest magnitude of 1, so that its squares stay in range."""
    peaks = np.abs(rows).max(axis=1, keepdims=True)
    rows /= np.where(peaks > 0, peaks, 1)


class Directional(CropTransformer):
    """The winning filter's angle at each pixel, as in Li, Wang and Zhang.

    Parameters
    ----------
    coding : "index" is the paper's: the angle's index, as uint8. "circular" gives float32
        (cos 2t, sin 2t) for each pixel, so that the last angle lies next to the first.
    turn : First turn crops from fingers up to fingers left, as in the paper's scans. Plain indices
        jump from the last to 0, and this sets which lines of the palm lie on that jump.
    polarity, alpha, beta, size, angles, zero_mean : As in `palmcore.ops.orientation_map`.
    """

    def __init__(
        self,
        coding: str = "index",
        polarity: str = "bright",
        *,
        turn: bool = True,
        alpha: float = 5,
        beta: float = 23,
        size: int = 25,
        angles: int = 12,
        zero_mean: bool = True,
    ) -> None:
        self.coding = coding
        self.polarity = polarity
        self.turn = turn
        self.alpha = alpha
        self.beta = beta
        self.size = size
        self.angles = angles
        self.zero_mean = zero_mean

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        images = checked_images(self, X, fitting=True)
        self._n_features_out = self._features(images[:0]).shape[1]
        return self

    def transform(self, X: ArrayLike) -> Array:
        return self._features(checked_images(self, X, fitting=False))

    def _features(self, images: Array) -> Array:
        bank = self.get_params()
        coding = one_of(bank.pop("coding"), "coding", ("index", "circular"))
        if flag(bank.pop("turn"), "turn"):
            images = np.rot90(images, axes=(1, 2))
        count, height, width = images.shape
        indices = orientation_map(images, **bank).reshape(count, height * width)
        if coding == "index":
            return indices
        fits_in_memory(8 * indices.size, "the circular coding")
        circle = np.exp(2j * np.pi / self.angles * np.arange(self.angles)).astype(np.complex64)
        features = np.empty(indices.shape, np.complex64)
        for row, out in zip(indices, features, strict=True):
            circle.take(row, out=out, mode="clip")
        return features.view(np.float32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
