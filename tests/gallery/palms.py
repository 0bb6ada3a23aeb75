"""Synthetic templates for the gallery's tests."""

from functools import cache

import numpy as np
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.matching.sketching import sketches
from palmcore.ops.matching import SIGN_BYTES

POSES = {
    "turned left": {"degrees": 15},
    "turned right": {"degrees": -15},
    "shifted": {"right": 20, "down": -20},
    "smaller": {"scale": 0.8},
    "larger": {"scale": 1.25},
    "all at once": {"degrees": 10, "scale": 0.85, "right": 8},
}


@cache
def palm(number, capture=0):
    return pc.encode(synthetic_crop(number, capture), cropped=True)


def moved(crop, degrees=0, scale=1, right=0, down=0):
    """Turn and scale a crop about its middle, then shift it. The border is reflected."""
    side, turn = len(crop), np.radians(degrees)
    back = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) / scale
    origin = 1.5 * side - back @ [side / 2 + right, side / 2 + down]
    padded = Image.fromarray(np.pad(crop, side, "reflect"))
    matrix = np.column_stack([back, origin]).ravel().tolist()
    return np.asarray(
        padded.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    )


@cache
def posed(number, pose):
    return pc.encode(moved(synthetic_crop(number, 1), **POSES[pose]), cropped=True)


def noise(seed):
    """A template that matches only itself, and costs nothing to make."""
    return pc.Template(np.random.default_rng(seed).bytes(SIGN_BYTES), "given-1", "signs-1")


def crowd(count):
    return [(f"noise-{seed:05}", noise(seed)) for seed in range(count)]


def secrets_in(content, names, templates):
    """Return the names, and the pieces of templates and sketches, that these bytes give away."""
    pieces = [name.encode() for name in names]
    pieces += [template.code[at : at + 16] for template in templates for at in (0, 2000)]
    pieces += [row[:16].tobytes() for row in sketches(templates)]
    return [piece for piece in pieces if piece in content]
