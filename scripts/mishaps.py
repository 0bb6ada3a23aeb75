"""Things that hide or darken a large part of a crop, for fitting the matcher."""

from collections.abc import Callable

import numpy as np
from fields import SIDE, Floats, between, smooth
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

Mishap = Callable[[Floats], Floats]
Y, X = np.indices((SIDE, SIDE), np.float32) - SIDE / 2


def _axes(turn: float) -> tuple[Floats, Floats]:
    return X * np.cos(turn) + Y * np.sin(turn), Y * np.cos(turn) - X * np.sin(turn)


def _region(rng: Generator) -> Floats:
    """One side of the crop, or a disc."""
    if rng.random() < 0.3:
        x, y = rng.uniform(-50, 50, 2)
        return np.float32(np.hypot(X - x, Y - y) < rng.uniform(15, 45))
    return np.float32(_axes(rng.uniform(0, 2 * np.pi))[0] > rng.uniform(5, 50))


def border(rng: Generator) -> Mishap:
    u, v = _axes(rng.choice([0, rng.uniform(-0.3, 0.3)]))
    x, y = rng.choice([0, 1]) * rng.uniform(-26, 26, 2)
    reach = np.hypot(u, v) / 1.15 if rng.random() < 0.2 else np.maximum(abs(u - x), abs(v - y))
    outside, level = reach > rng.choice([64, rng.uniform(44, 64)]), rng.uniform(0, 255)
    paint = rng.choice([0, 0, 255, round(level)])
    return lambda light: np.where(outside, np.float32(paint), light)


def shadow(rng: Generator) -> Mishap:
    shade = _region(rng)
    if rng.random() < 0.4:  # Of fingers or a blind.
        wave = np.sin(_axes(rng.uniform(0, np.pi))[0] / between(rng, 3, 14) + rng.uniform(0, 7))
        shade = np.float32(wave > rng.uniform(-0.3, 0.5))
    shade = 1 - rng.uniform(0.15, 0.65) * gaussian_filter(shade, rng.choice([0, 1, 2, 4]))
    return lambda light: light * shade


def glare(rng: Generator) -> Mishap:
    added = between(rng, 30, 250) * gaussian_filter(_region(rng), rng.choice([0, 3, 8]))
    return lambda light: light + added


def cover(rng: Generator) -> Mishap:
    where = _region(rng) > 0
    cloth = rng.uniform(60, 190) + between(rng, 1, 15) * smooth(rng, between(rng, 0.7, 3), SIDE)
    return lambda light: np.where(where, cloth, light)


def random_mishap(rng: Generator) -> Mishap:
    return rng.choice([border, border, shadow, shadow, shadow, glare, cover])(rng)
