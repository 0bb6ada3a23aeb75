"""Subsampled Gabor magnitudes: the baseline of Li, Wang and Zhang."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import fits_in_memory, whole_number
from palmcore.methods.base import checked_images
from palmcore.methods.pixels import CropTransformer
from palmcore.ops.precision import Array, float_type
from palmcore.ops.separable import separable_magnitudes

K_MAX, SIGMA, SPACING = np.pi / 2, 2 * np.pi, np.sqrt(2)
_CHUNK_PIXELS = 2**20  # Keeps the crops and their products in cache from one filter to the next.


class Gabor(CropTransformer):
    """Magnitudes of a bank of Gabor filters, as (scale, angle, row, column) flattened.

    A filter is (k / s)^2 exp(-k^2 (x^2 + y^2) / 2s^2) exp(ik (x cos t + y sin t)), cut at four
    deviations, with s = 2 pi, k = pi / 2 / sqrt(2)^scale and t = pi * angle / `angles`. The usual
    constant that removes its mean is 3e-9 at this s, and is left out. The border is reflected.

    Parameters
    ----------
    scales, angles : The size of the bank.
    step : Responses are kept at every `step`-th pixel, starting half a step in.
    standardize : First give each crop zero mean and unit variance.
    """

    def __init__(
        self, scales: int = 3, angles: int = 12, step: int = 8, standardize: bool = True
    ) -> None:
        self.scales = scales
        self.angles = angles
        self.step = step
        self.standardize = standardize

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        height, width = checked_images(self, X, fitting=True).shape[1:]
        scales = whole_number(self.scales, "scales", 1, 12)
        angles = whole_number(self.angles, "angles", 1, 180)
        step = min(whole_number(self.step, "step"), max(height, width))
        # Each filter is separable, and the one at pi - t differs only by conjugation along x.
        waves = K_MAX / SPACING ** np.arange(scales)
        turns = np.pi / angles * np.arange(angles // 2 + 1)
        self.left_ = np.array([_operators(height, step, k, np.sin(turns)) for k in waves])
        self.right_ = np.array([_operators(width, step, k, np.cos(turns)) for k in waves])
        self.grid_shape_ = scales, angles, self.left_.shape[2] // 2, self.right_.shape[2] // 2
        self._n_features_out = int(np.prod(self.grid_shape_))
        return self

    def transform(self, X: ArrayLike) -> Array:
        images = checked_images(self, X, fitting=False)
        dtype, angles = float_type(images), self.grid_shape_[1]
        fits_in_memory(len(images) * self._n_features_out * dtype.itemsize, "the Gabor features")
        features = np.empty((len(images), *self.grid_shape_), dtype)
        count = max(8, _CHUNK_PIXELS // (images.shape[1] * images.shape[2]))
        for start in range(0, len(images), count):
            crops, out = images[start : start + count], features[start : start + count]
            for scale, angle in np.ndindex(self.left_.shape[:2]):
                left, right = self.left_[scale, angle], self.right_[scale, angle]
                mirrored = 0 < angle < angles - angle
                planes = separable_magnitudes(
                    crops, left, right, standardize=self.standardize, mirrored=mirrored
                )
                out[:, scale, angle] = planes[:, 0]
                if mirrored:
                    out[:, scale, -angle] = planes[:, 1]
        return features.reshape(len(images), self._n_features_out)


def _operators(length: int, step: int, k: float, directions: Array) -> Array:
    """For each direction, filter one axis at the kept pixels: real rows, then imaginary rows."""
    radius = round(4 * SIGMA / k)
    offsets = np.arange(-radius, radius + 1)
    taps = k / SIGMA * np.exp(-((k * offsets / SIGMA) ** 2) / 2)
    taps = taps * np.exp(1j * k * directions[:, None] * offsets)
    centres = np.arange(min(step, length) // 2, length, step)
    sources = np.pad(np.arange(length), radius, "reflect")[centres[:, None] + offsets + radius]
    operators = np.zeros((len(centres), length, len(directions)), np.complex128)
    np.add.at(operators, (np.arange(len(centres))[:, None], sources), taps.T)
    return np.concatenate([operators.real, operators.imag]).transpose(2, 0, 1)
