"""The end of a strokes-1 code: what is known of the capture beside its pixels."""

import struct

from palmcore.checks import one_of, real_array
from palmcore.errors import InputError
from palmcore.roi import Roi
from palmcore.roi.geometry import GIVEN

_NOTES = struct.Struct("<BB6i")
_SIDES = (None, "left", "right")
_PLACE_UNIT = 16  # to a pixel
_NOWHERE = [0] * 6


def with_notes(code: bytes, roi: Roi, quality: float) -> bytes:
    side = 0 if roi.side is None else _SIDES.index(one_of(roi.side, "side", ("left", "right")))
    place = _NOWHERE if isinstance(roi.geometry, str) and roi.geometry == GIVEN else _place(roi)
    return code[: -_NOTES.size] + _NOTES.pack(side, round(255 * quality), *place)


def side_in(code: bytes) -> str | None:
    return _SIDES[code[-_NOTES.size] % len(_SIDES)]


def quality_in(code: bytes) -> float:
    return round(code[1 - _NOTES.size] / 255, 3)


def _place(roi: Roi) -> list[int]:
    """Marks on a camera keep their place in the picture, wherever the crop lies."""
    corners = real_array(roi.corners, "corners", 2)
    if corners.shape != (4, 2):
        raise InputError(f"corners must be 4 rows of (x, y), but its shape is {corners.shape}")
    (x, y), (right_x, right_y), _, (below_x, below_y) = corners.tolist()
    place = x, y, right_x - x, right_y - y, below_x - x, below_y - y
    if not all(abs(each) < 2**26 for each in place):
        return _NOWHERE
    return [round(_PLACE_UNIT * each) for each in place]
