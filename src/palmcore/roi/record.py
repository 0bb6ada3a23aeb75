"""The palm crop."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SIZE = 128


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Roi:
    """A palm crop, fingers up.

    Points are (x, y) in the upright, full-size source, with pixel centres at whole numbers.
    """

    image: NDArray[np.uint8]
    """128x128 grey pixels."""
    mask: NDArray[np.bool_]
    """True where `image` shows the palm."""
    corners: NDArray[np.float64]
    """The crop's top left, top right, bottom right and bottom left corners."""
    geometry: str
    """The versioned name of the rule that placed the crop."""
    gaps: NDArray[np.float64] | None = None
    """The two outer finger gaps, left then right; None for an image that came as a crop."""
    side: str | None = None
    """Either "left" or "right", as the picture shows it; None where that is not known."""

    def __repr__(self) -> str:
        return f"Roi(geometry={self.geometry!r}, corners={np.round(self.corners, 1).tolist()})"
