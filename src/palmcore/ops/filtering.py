"""The directional representation of Li, Wang and Zhang."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore._core import filtering as core
from palmcore.checks import fits_in_memory, flag, one_of, real_number, whole_number
from palmcore.errors import InputError
from palmcore.ops.precision import readable

_bank = lru_cache(maxsize=8)(core.OrientationBank)


def orientation_map(
    images: ArrayLike,
    *,
    alpha: float = 5,
    beta: float = 23,
    size: int = 25,
    angles: int = 12,
    zero_mean: bool = True,
    polarity: str = "bright",
) -> NDArray[np.uint8]:
    """Return the index p of the winning filter, at angle p * pi / angles, for each pixel.

    A filter is (4u^2 - 2) exp(-u^2 - v^2), with u = (x cos t + y sin t) / alpha and
    v = (y cos t - x sin t) / beta, where x is the column and y points down. The border is NumPy's
    "reflect", and ties take the lowest index.

    Args:
        images: One (height, width) image or a batch of shape (n, height, width).
        alpha: The filters' width across a line, in pixels.
        beta: Their width along a line.
        size: The number of taps along each side of a filter. It must be odd.
        angles: The number of filters, which are spread evenly over half a turn.
        zero_mean: Whether to subtract each filter's mean. Without that the filters are the
            paper's to the letter, and brightness picks the winner.
        polarity: With "bright" the least response wins, as in the paper, which follows bright
            lines. With "dark" the largest wins, which follows creases.

    Returns:
        A uint8 array with the shape of `images`.

    Raises:
        InputError: The images are empty or hold NaN or infinity, or an option is out of range.
    """
    pixels = readable(images, "images", 2, 3)
    if 0 in pixels.shape[-2:]:
        raise InputError(f"images must not be empty, but their shape is {pixels.shape}")
    if whole_number(size, "size", 3, 2 * core.MAX_RADIUS + 1) % 2 == 0:
        raise InputError(f"size must be odd, so that the filter has a centre, not {size}")
    bank = _bank(
        real_number(alpha, "alpha", least=1e-3),
        real_number(beta, "beta", least=1e-3),
        int(size) // 2,
        whole_number(angles, "angles", 1, core.MAX_ANGLES),
        flag(zero_mean, "zero_mean"),
        one_of(polarity, "polarity", ("bright", "dark")) == "dark",
    )
    fits_in_memory(pixels.size, "the orientation map")
    return bank.map(pixels[None])[0] if pixels.ndim == 2 else bank.map(pixels)
