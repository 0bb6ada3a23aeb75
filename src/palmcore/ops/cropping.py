"""The core's hand finder and resampling.

Pixels are uint8, grey or three channels. A point is the complex number x + iy, with y pointing
down and pixel centres at whole numbers, so multiplying by 1j turns clockwise on the screen.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palmcore._core import roi as core
from palmcore.errors import InputTypeError

Bytes = NDArray[np.uint8]


# A parallelogram: its top left corner, its top edge and its left edge.
Place = tuple[complex, complex, complex]


def locate_hand(pixels: Bytes) -> tuple[Any, ...] | None:
    """Segment the picture and find the finger gaps.

    Returns the silhouette's cells, origin and pitch, the left and right gap, the palm's breadth,
    the proof that this is a hand, and the length of the fingers in palm radii.
    """
    if (found := core.locate_hand(_packed(pixels))) is None:
        return None
    return tuple(complex(*each) if isinstance(each, (list, tuple)) else each for each in found)


def may_show_outline(pixels: Bytes) -> bool:
    """Tell in a microsecond whether `locate_hand` is worth calling."""
    return core.may_show_outline(_packed(pixels))


def resize_to_grey(pixels: Bytes, size: int) -> Bytes:
    """Resize with a triangle filter to size x size grey pixels."""
    return core.resize_to_grey(_packed(pixels), size)


def warp_to_grey(pixels: Bytes, window: Place, size: int) -> Bytes:
    """Cut out a window, anti-aliased. Outside the picture, its edge repeats."""
    return core.warp_to_grey(_packed(pixels), _pairs(window), size)


def warp_to_warm(
    pixels: Bytes, window: Place, out: NDArray[np.float32], black_outside: bool = False
) -> None:
    """Fill `out`, of shape (size, size, 3), with a window's colours from 0 to 1.

    The larger of the first and last channel comes first, so skin is RGB in whichever order it came.
    """
    core.warp_to_warm(_packed(pixels), _pairs(window), black_outside, out)


def warp_mask(cells: Bytes, window: Place, size: int) -> NDArray[np.bool_]:
    """Return which pixels of the window lie within `cells` and are bright there."""
    return core.warp_mask(_packed(cells), _pairs(window), size)


def find_skin(
    pixels: Bytes, window: Place, size: int, sure: Sequence[complex], reach: Sequence[complex]
) -> Bytes:
    """Return a window's cells: 255 within the convex `reach`, if in `sure` or of its colour."""
    return core.find_skin(_packed(pixels), _pairs(window), size, _pairs(sure), _pairs(reach))


def measure_detail(crop: Bytes, mask: NDArray[np.bool_]) -> list[float]:
    """Return a 128x128 crop's detail by size and direction, as cpp/roi/detail.hpp lists it."""
    return core.measure_detail(_packed(crop), np.ascontiguousarray(mask, np.bool_))


def _packed(pixels: Bytes) -> Bytes:
    if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8:
        raise InputTypeError("pixels must be a uint8 array")
    return np.ascontiguousarray(pixels)


def _pairs(points: Sequence[complex]) -> list[tuple[float, float]]:
    return [(point.real, point.imag) for point in points]
