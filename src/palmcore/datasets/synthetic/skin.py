"""The print of one palm: principal creases, wrinkles and fine texture."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]

TILE = 256
PIXELS_PER_UNIT = 128 / 1.2
ORIGIN = np.array([128.0, 24.0])  # where the hand's origin lies in the tile

# The heart, head and life lines as cubic Bezier curves.
CREASES = np.array(
    [
        [[-1.0, 0.45], [-0.4, 0.55], [0.1, 0.5], [0.45, 0.15]],
        [[0.9, 0.65], [0.4, 0.6], [-0.1, 0.8], [-0.6, 1.15]],
        [[0.9, 0.7], [0.3, 0.8], [-0.05, 1.3], [-0.05, 1.95]],
    ]
)


@lru_cache(maxsize=32)
def skin_tile(palm: int, seed: int) -> NDArray[np.float32]:
    """Return the palm's log reflectance. The tile repeats, which gives the digits their texture."""
    rng = np.random.default_rng([seed, palm, 0])
    creases = CREASES + rng.normal(0, 0.08, (3, 1, 2)) + rng.normal(0, 0.09, CREASES.shape)
    layers = [
        (creases, 256, 0.2, 1.5),
        (_wrinkles(rng, 40, 0.6), 128, 0.085, 1.4),
        (_wrinkles(rng, 420, 0.25), 48, 0.04, 0.8),
    ]
    spectrum = np.fft.rfft2(rng.standard_normal((TILE, TILE), np.float32)) * _mottling()
    for curves, points, depth, width in layers:
        spectrum -= np.fft.rfft2(_trace(rng, curves, points)) * (depth * _groove(width))
    spectrum[0, 0] = 0
    return np.fft.irfft2(spectrum).astype(np.float32)


def _wrinkles(rng: np.random.Generator, count: int, length: float) -> Floats:
    """Return short curves that follow, or cross, a grain that turns slowly over the palm."""
    centres = (rng.uniform(0, TILE, (count, 2)) - ORIGIN) / PIXELS_PER_UNIT
    grain = rng.uniform(0, np.pi) + centres @ rng.normal(0, 1.2, 2)
    angles = grain + rng.normal(0, 0.3, count) + 1.3 * (rng.random(count) < 0.35)
    spans = np.stack([np.cos(angles), np.sin(angles)], 1) * rng.uniform(0.4, 1.4, (count, 1))
    along = np.linspace(-0.5, 0.5, 4)[:, None] * spans[:, None]
    return np.asarray(centres[:, None] + length * (along + rng.normal(0, 0.05, along.shape)))


def _trace(rng: np.random.Generator, curves: Floats, points: int) -> Floats:
    """Draw curves one pixel wide, fading at their ends and uneven in depth."""
    t = np.linspace(0, 1, points)
    basis = np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], 1)
    path = basis @ curves * PIXELS_PER_UNIT + ORIGIN
    steps = np.hypot(*np.gradient(path, axis=1).transpose(2, 0, 1))
    strength, phase = rng.uniform([0.6, 0], [1.3, 7], (len(curves), 1, 2)).transpose(2, 0, 1)
    ink = steps * strength * np.sqrt(4 * t * (1 - t)) * (1 + 0.25 * np.sin(17 * t + phase))
    x, y = np.rint(path).astype(int).reshape(-1, 2).T % TILE
    return np.bincount(y * TILE + x, ink.ravel(), TILE**2).astype(np.float32).reshape(TILE, TILE)


@cache
def _frequencies() -> Floats:
    return np.asarray(
        np.hypot(np.fft.fftfreq(TILE)[:, None], np.fft.rfftfreq(TILE)).astype(np.float32)
    )


@cache
def _groove(width: float) -> Floats:
    """Return the filter that widens a thin line to a Gaussian groove of the same depth."""
    return np.asarray(2.5 * width * np.exp(-2 * (np.pi * width * _frequencies()) ** 2))


@cache
def _mottling() -> Floats:
    """Return the amplitude spectrum of skin, which falls as it does in contactless crops."""
    return np.asarray(0.0105 / (_frequencies() + 0.008) / np.sqrt(1 + (_frequencies() / 0.13) ** 2))
