"""Synthetic templates for the gallery's tests."""

from functools import cache

import numpy as np

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.matching.sketching import sketches
from palmcore.ops.matching import CODE_BYTES


@cache
def palm(number, capture=0):
    return pc.encode(synthetic_crop(number, capture), cropped=True)


def noise(seed):
    """A template that matches only itself, and costs nothing to make."""
    return pc.Template(np.random.default_rng(seed).bytes(CODE_BYTES), "given-1", "signs-1")


def crowd(count):
    return [(f"noise-{seed:05}", noise(seed)) for seed in range(count)]


def secrets_in(content, names, templates):
    """Return the names, and the pieces of templates and sketches, that these bytes give away."""
    pieces = [name.encode() for name in names]
    pieces += [template.code[at : at + 16] for template in templates for at in (0, 2000)]
    pieces += [row[:16].tobytes() for row in sketches(templates)]
    return [piece for piece in pieces if piece in content]
