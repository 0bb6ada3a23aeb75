"""The core's hand finder and resampling.

Pixels are uint8, grey or three channels. A point is the complex number x + iy, with y pointing
down and pixel centres at whole numbers, so multiplying by 1j turns clockwise on the screen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palmcore._core import roi as core
from palmcore.errors import InputTypeError

Bytes = NDArray[np.uint8]


class Square(NamedTuple):
    """A square, as its top left corner and its top edge."""

    corner: complex
    edge: complex

    def corners(self) -> list[complex]:
        return [self.corner + self.edge * offset for offset in (0, 1, 1 + 1j, 1j)]

    def on_grid(self, origin: complex, pitch: float) -> "Square":
        """Return the same square in the pixels of a grid that starts at `origin`."""
        return Square((self.corner - origin) / pitch, self.edge / pitch)


class Region(NamedTuple):
    """A coarse mask: cell p, 0 or 255, stands for the picture at origin + p * pitch."""

    cells: Bytes
    origin: complex
    pitch: float

    @classmethod
    def everywhere(cls, pixels: Bytes) -> "Region":
        """Return the region that covers the picture, to within a cell."""
        height, width = pixels.shape[:2]
        pitch = max(max(height, width) / 1024, 1)
        shape = max(round(height / pitch), 1), max(round(width / pitch), 1)
        return cls(np.full(shape, 255, np.uint8), (pitch - 1) * (0.5 + 0.5j), pitch)


class Hand(NamedTuple):
    """A hand's silhouette and its outer finger gaps, left and right as seen with the fingers up."""

    silhouette: Region
    left: complex
    right: complex
    breadth: float  # of the palm, across the knuckles


def locate_hand(pixels: Bytes) -> Hand | None:
    """Segment the picture and find the finger gaps."""
    found = core.locate_hand(_packed(pixels))
    if found is None:
        return None
    cells, origin, pitch, left, right, breadth = found
    return Hand(Region(cells, complex(*origin), pitch), complex(*left), complex(*right), breadth)


def may_show_outline(pixels: Bytes) -> bool:
    """Tell in a microsecond whether `locate_hand` is worth calling."""
    return core.may_show_outline(_packed(pixels))


def resize_to_grey(pixels: Bytes, size: int) -> Bytes:
    """Resize with a triangle filter to size x size grey pixels."""
    return core.resize_to_grey(_packed(pixels), size)


def warp_to_grey(pixels: Bytes, square: Square, size: int) -> Bytes:
    """Cut out a square, anti-aliased. Outside the picture, its edge repeats."""
    return core.warp_to_grey(_packed(pixels), _pair(square.corner), _pair(square.edge), size)


def warp_mask(region: Region, square: Square, size: int) -> NDArray[np.bool_]:
    """Return which pixels of the square lie on the region."""
    corner, edge = square.on_grid(region.origin, region.pitch)
    return core.warp_mask(_packed(region.cells), _pair(corner), _pair(edge), size)


def _packed(pixels: Bytes) -> Bytes:
    if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8:
        raise InputTypeError("pixels must be a uint8 array")
    return np.ascontiguousarray(pixels)


def _pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag
