"""Whether a picture will do, and what the person at the camera should change."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from palmcore.errors import CaptureError
from palmcore.images import ImageSource, Picture, rereadable
from palmcore.matching import Template, encode
from palmcore.matching.gate import MESSAGES
from palmcore.matching.quality import smear_of
from palmcore.ops.cropping import measure_detail
from palmcore.roi import Roi
from palmcore.roi.extraction import crop_hand, find_hand, in_source, read_for
from palmcore.roi.finders import finder_named
from palmcore.roi.geometry import GEOMETRIES, Geometry
from palmcore.roi.hand import Finder
from palmcore.roi.refusals import ADVICE

OK = "ok"
GOOD_QUALITY, _LEAST_QUALITY = 0.6, 0.1
# A sharp palm whose lines run one way may look smeared, but then its quality is high.
_MOST_SMEAR, _SHARP_ANYWAY = 0.8, 0.85
_SMALL_PALM, _DIM_PALM, _GLARING_PALM = 80, 60, 225  # in pixels, and in grey levels
_ADVICE = {OK: "that is good: hold still", **ADVICE, **MESSAGES}
_MORE_LIGHT = "the picture is too dark to find a hand: use more light"
_DARK = 40  # The grey level under which nearly all of a dark picture lies.


@dataclass(frozen=True, eq=False)
class Assessment:
    """What one picture is worth. It is true in an `if` when the picture is usable.

    Points are (x, y) in the upright, full-size picture, and are None if they were not found.
    """

    usable: bool
    """Whether it is worth a decision. `encode` takes all of these, and a few that are worse."""
    quality: float
    """From 0 to 1: the chance of a clear match with its own palm, or 0 if `encode` refuses it."""
    reason: str
    """A stable code: "ok", or one of the reasons of a `CaptureError`."""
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
    quality = template.quality or 0.0
    usable = is_usable(roi, quality)
    fault = OK if usable and quality >= GOOD_QUALITY else _weakness(roi)
    reason = OK if usable else fault
    seen = Assessment(usable, quality, reason, _ADVICE[fault], side, corners, landmarks)
    return seen, template if usable else None


def is_usable(roi: Roi, quality: float) -> bool:
    """It is stricter than the gate, since another frame costs less than a failed attempt."""
    return quality >= _SHARP_ANYWAY or (quality >= _LEAST_QUALITY and not _is_smeared(roi))


def _is_smeared(roi: Roi) -> bool:
    return smear_of(measure_detail(roi.image, roi.mask)) > _MOST_SMEAR


def _weakness(roi: Roi) -> str:
    """Return the likeliest cause of a low quality."""
    if _is_smeared(roi):
        return "blurred"
    if np.linalg.norm(roi.corners[1] - roi.corners[0]) < _SMALL_PALM:
        return "too_small"
    if (brightness := roi.image.mean()) < _DIM_PALM:
        return "underexposed"
    return "overexposed" if brightness > _GLARING_PALM else "blurred"


def _is_dark(picture: Picture) -> bool:
    return bool(np.mean(picture.pixels[::8, ::8] > _DARK) < 0.01)
