"""Random numbers and smooth random fields, for fitting the matcher."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import fourier_gaussian

Floats = NDArray[np.float32]
SIDE, FIELD = 128, 224  # The crop moves within the field that the marks cover.
Y, X = np.indices((FIELD, FIELD), np.float32)


def between(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth(rng: Generator, sigma: float | tuple[float, float], side: int = FIELD) -> Floats:
    spectrum = fft.rfft2(rng.standard_normal((side, side), np.float32))
    noise = fft.irfft2(fourier_gaussian(spectrum, sigma, side))
    return noise / noise.std()


def as_bytes(light: Floats) -> NDArray[np.uint8]:
    return np.clip(np.rint(light), 0, 255).astype(np.uint8)
