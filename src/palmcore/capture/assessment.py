"""Whether a picture will do, and what the person at the camera should change."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from palmcore.errors import CaptureError
from palmcore.images import ImageSource, Picture, rereadable
from palmcore.matching import Template, encode
from palmcore.roi.extraction import crop_hand, find_hand, in_source, read_for
from palmcore.roi.finders import finder_named
from palmcore.roi.geometry import GEOMETRIES, Geometry
from palmcore.roi.hand import Finder

OK = "ok"
_KEEP_STILL = "that is good: hold still"
_MORE_LIGHT = "the picture is too dark to find a hand: use more light"
_DARK = 40  # The grey level under which nearly all of a dark picture lies.


@dataclass(frozen=True, eq=False)
class Assessment:
    """What one picture is worth. It is true in an `if` when the picture is usable.

    Points are (x, y) in the upright, full-size picture, and are None if they were not found.
    """

    usable: bool
    """Whether `encode` and the gallery take the picture."""
    quality: float
    """From 0 to 1: the higher, the likelier it is to match its own palm. 0 if it is not usable."""
    reason: str
    """A stable code: "ok", or the reason of the `CaptureError` that the picture would get."""
    advice: str
    """A sentence for the person at the camera."""
    side: str | None = None
    """Either "left" or "right", as the picture shows it; None where that is not known."""
    corners: NDArray[np.float64] | None = field(default=None, repr=False)
    """The four corners of the palm's crop, to draw on a preview."""
    landmarks: NDArray[np.float64] | None = field(default=None, repr=False)
    """The 21 standard hand landmarks."""

    def __bool__(self) -> bool:
        return self.usable


def assess(image: ImageSource, *, finder: str = "auto") -> Assessment:
    """Say whether a picture shows a palm well enough, and if not, what to change.

    Args:
        image: A path, bytes, a binary file, an array or a PIL image.
        finder: How the hand is found, as in `extract_roi`.

    Returns:
        The assessment. A poor picture raises nothing.

    Raises:
        ImageError: The picture cannot be read.
    """
    return examine(image, finder_named(finder), GEOMETRIES["palm"])[0]


def examine(
    image: ImageSource, find: Finder, geometry: Geometry
) -> tuple[Assessment, Template | None]:
    """Take the steps of `encode`, and keep what each has learnt if a later one refuses."""
    source = rereadable(image)
    picture = read_for(source, geometry)
    side = corners = landmarks = None
    try:
        hand = find_hand(picture, find)
        side = hand.side
        if hand.joints is not None:
            landmarks = in_source(hand.joints, picture.reduction)
        roi = crop_hand(source, picture, hand, geometry)
        corners = roi.corners
        template = encode(roi)
    except CaptureError as error:
        advice = _MORE_LIGHT if error.reason == "no_hand" and _is_dark(picture) else error.advice
        return Assessment(False, 0.0, error.reason, advice, side, corners, landmarks), None
    quality = 1.0 if template.quality is None else template.quality
    return Assessment(True, quality, OK, _KEEP_STILL, side, corners, landmarks), template


def _is_dark(picture: Picture) -> bool:
    return bool(np.mean(picture.pixels[::8, ::8] > _DARK) < 0.01)
