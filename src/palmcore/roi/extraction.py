"""A whole hand to its palm crop: read, locate, place the square, warp."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.errors import CaptureError
from palmcore.images import ImageSource, read_image
from palmcore.ops.checks import one_of
from palmcore.ops.cropping import locate_hand, warp_mask, warp_to_grey
from palmcore.roi.geometry import GEOMETRIES
from palmcore.roi.record import SIZE, Roi


def extract_roi(
    source: ImageSource,
    *,
    geometry: str = "palm",
    gaps: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
) -> Roi:
    """Find the palm in a picture of a whole hand and crop it, fingers up."""
    rule = GEOMETRIES[one_of(geometry, "geometry", GEOMETRIES)]
    pixels = read_image(source).pixels
    hand = locate_hand(pixels)
    if hand is None:
        raise CaptureError("no_hand", "no hand found; for a palm crop, pass cropped=True")
    square = rule.square(hand.left, hand.right)
    return Roi(
        warp_to_grey(pixels, square, SIZE),
        warp_mask(hand.silhouette, square, SIZE),
        _coordinates(square.corners()),
        rule.name,
        _coordinates([hand.left, hand.right]),
    )


def _coordinates(points: list[complex]) -> NDArray[np.float64]:
    return np.array(points).view(np.float64).reshape(-1, 2)
