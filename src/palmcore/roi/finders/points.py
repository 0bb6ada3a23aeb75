"""Finger gaps that the caller supplies, directly or as the 21 standard hand landmarks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import real_array
from palmcore.errors import InputError
from palmcore.images import Picture, Pixels
from palmcore.ops.cropping import warp_to_grey
from palmcore.roi.finders.outline import proven_outline
from palmcore.roi.finders.pose import WRIST, side_of
from palmcore.roi.hand import BREADTH_PER_SPAN, Hand, Points, Region, Window

_KNUCKLES = np.array([[5, 9], [13, 17]])  # on both sides of each outer gap
# A web lies this share of the way from the knuckles to the next joints.
_WEB_HEIGHT = 1 / 3


def find_at_gaps(gaps: ArrayLike, picture: Picture) -> Hand:
    first, second = _in_picture(picture, gaps, "gaps", 2).tolist()
    if _roughness(picture.pixels, first, second) > _roughness(picture.pixels, second, first):
        first, second = second, first
    return _complete(picture.pixels, first, second)


def find_at_landmarks(landmarks: ArrayLike, picture: Picture) -> Hand:
    joints = _in_picture(picture, landmarks, "landmarks", 21)
    knuckles, next_joints = joints[_KNUCKLES].mean(axis=1), joints[_KNUCKLES + 1].mean(axis=1)
    first, second = (knuckles + _WEB_HEIGHT * (next_joints - knuckles)).tolist()
    if ((joints[WRIST] - first) * (second - first).conjugate()).imag < 0:
        first, second = second, first
    return _complete(picture.pixels, first, second)._replace(side=side_of(joints), joints=joints)


def _in_picture(picture: Picture, points: ArrayLike, name: str, count: int) -> Points:
    array = real_array(_as_rows(points), name, 2)
    if array.shape not in ((count, 2), (count, 3)):
        raise InputError(f"{name} must be {count} rows of (x, y), but its shape is {array.shape}")
    xy = array[:, :2].astype(np.float64)
    if not (np.abs(xy) < 1e7).all():
        raise InputError(f"{name} must be finite positions in or near the image")
    if np.abs(xy).max() <= 2:  # Detectors such as MediaPipe give shares of the width and height.
        xy = xy * picture.pixels.shape[1::-1] - 0.5
    else:
        xy = (xy + 0.5) / picture.reduction - 0.5
    return xy[:, 0] + 1j * xy[:, 1]


def _as_rows(points: Any) -> Any:
    """MediaPipe gives objects with `.x` and `.y`, in a list that may be one's `.landmark`."""
    points = getattr(points, "landmark", points)
    if not isinstance(points, Sequence):
        return points
    return [
        (each.x, each.y) if hasattr(each, "x") and hasattr(each, "y") else each for each in points
    ]


def _roughness(pixels: Pixels, left: complex, right: complex) -> float:
    """Crossing the fingers meets far stronger edges than crossing the palm."""
    span = right - left
    patch = warp_to_grey(pixels, Window(left - 0.1 * span, 1.2 * span, 1.2j * span), 36)[3:15]
    return float(np.square(np.diff(patch.astype(np.float32))).sum())


def _complete(pixels: Pixels, left: complex, right: complex) -> Hand:
    """Add the outline and breadth of the hand at these gaps, where the background allows."""
    span = abs(right - left)
    if span == 0:
        raise InputError("the two finger gaps are at the same place")
    if outline := proven_outline(pixels):
        for ends in ((left, right), (right, left)):
            if outline.has_gaps_at(*ends):
                return outline.hand._replace(left=ends[0], right=ends[1])
    return Hand(Region.everywhere(pixels), left, right, BREADTH_PER_SPAN * span)
