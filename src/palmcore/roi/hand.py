"""Where a hand lies in a picture.

A point is the complex number x + iy, with y pointing down and pixel centres at whole numbers, so
multiplying by 1j turns clockwise on the screen.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from palmcore.images import Picture, Pixels
from palmcore.ops.cropping import warp_mask

Points: TypeAlias = NDArray[np.complex128]

# The palm's breadth over the distance between the outer gaps, with the fingers a little apart.
BREADTH_PER_SPAN = 1.9


class Window(NamedTuple):
    """A parallelogram, as its top left corner, its top edge and its left edge."""

    corner: complex
    across: complex
    down: complex

    @classmethod
    def square(cls, centre: complex, across: complex) -> "Window":
        return cls(centre - across * (0.5 + 0.5j), across, across * 1j)

    @property
    def centre(self) -> complex:
        return self.corner + (self.across + self.down) / 2

    @property
    def side(self) -> float:
        """The length of the shorter edge."""
        return min(abs(self.across), abs(self.down))

    def corners(self) -> list[complex]:
        corner, across, down = self
        return [corner, corner + across, corner + across + down, corner + down]

    def mirrored(self) -> "Window":
        return Window(self.corner + self.across, -self.across, self.down)

    def on_grid(self, origin: complex, pitch: float) -> "Window":
        """Return the same window in the pixels of a grid that starts at `origin`."""
        return Window((self.corner - origin) / pitch, self.across / pitch, self.down / pitch)


class Region(NamedTuple):
    """A coarse mask: cell p, 0 or 255, stands for the picture at origin + p * pitch."""

    cells: NDArray[np.uint8]
    origin: complex
    pitch: float

    @classmethod
    def everywhere(cls, pixels: Pixels) -> "Region":
        """Return the region that covers the picture, to within a cell."""
        height, width = pixels.shape[:2]
        pitch = max(max(height, width) / 1024, 1)
        shape = max(round(height / pitch), 1), max(round(width / pitch), 1)
        return cls(np.broadcast_to(np.uint8(255), shape), (pitch - 1) * (0.5 + 0.5j), pitch)

    def holds(self, point: complex) -> bool:
        cell = (point - self.origin) / self.pitch
        x, y, (height, width) = round(cell.real), round(cell.imag), self.cells.shape
        return 0 <= x < width and 0 <= y < height and bool(self.cells[y, x])

    def within(self, window: Window, size: int) -> NDArray[np.bool_]:
        """Return which of a window's size x size pixels lie on the region."""
        return warp_mask(self.cells, window.on_grid(self.origin, self.pitch), size)


class Hand(NamedTuple):
    """What every finder tells of a hand."""

    silhouette: Region
    """It need be right only around the palm."""
    left: complex
    """The outer finger gaps, left and right as seen with the fingers up."""
    right: complex
    breadth: float
    """Of the palm, across the knuckles."""
    side: str | None = None
    tilt: complex | None = None
    """What turns a step across the palm into an equal step down it: 1j when it faces the camera."""
    joints: Points | None = None
    """The 21 standard landmarks."""

    def moved(self, shift: complex) -> "Hand":
        cells, origin, pitch = self.silhouette
        joints = None if self.joints is None else self.joints + shift
        region, left, right = Region(cells, origin + shift, pitch), self.left, self.right
        return self._replace(
            silhouette=region, left=left + shift, right=right + shift, joints=joints
        )


# Returns the hand, or a reason from `palmcore.roi.refusals.ADVICE`.
Finder: TypeAlias = Callable[[Picture], Hand | str]
