"""A whole hand to its palm crop: read, find, place the window, check it, warp."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.errors import InputError
from palmcore.images import ImageSource, Picture, read_image, rereadable
from palmcore.ops.cropping import warp_to_grey
from palmcore.roi.finders import finder_named
from palmcore.roi.finders.points import find_at_gaps, find_at_landmarks
from palmcore.roi.geometry import Geometry, geometry_named
from palmcore.roi.given import shaped_like_a_crop
from palmcore.roi.hand import Finder, Hand, Points
from palmcore.roi.record import SIZE, Roi
from palmcore.roi.refusals import refusal

# A large JPEG is decoded at a size whose shorter side has at least this many pixels.
_LEAST_PICTURE_SIDE = 600
_LEAST_SOURCE_SIDE = 48  # of the crop, in pixels
_LEAST_ON_PALM = 0.6  # of the crop's area


def extract_roi(
    image: ImageSource,
    *,
    geometry: str = "palm",
    finder: str = "auto",
    gaps: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
) -> Roi:
    """Find the nearest open palm in a picture and crop it, fingers up.

    Args:
        image: A path, bytes, a binary file, an array or a PIL image.
        geometry: "palm" follows the hand's size. "scanner" is the papers' square of 128 pixels.
        finder: "network" works in any scene. "outline" needs a plain background, and is for
            scanners. "auto" uses whichever suits the picture.
        gaps: In place of a finder, the (x, y) of the gaps between index and middle finger and
            between ring and little finger, in either order.
        landmarks: In place of a finder, the 21 standard hand landmarks.

    Returns:
        The crop, with its mask and its place in the picture.

    Raises:
        CaptureError: The picture shows no open palm, or too little of one.
        ImageError: It cannot be read.
    """
    rule, find = geometry_named(geometry), finder_named(finder)
    if gaps is not None and landmarks is not None:
        raise InputError("pass gaps or landmarks, not both")
    if gaps is not None:
        find = partial(find_at_gaps, gaps)
    elif landmarks is not None:
        find = partial(find_at_landmarks, landmarks)
    source = rereadable(image)
    picture = read_for(source, rule)
    return crop_hand(source, picture, find_hand(picture, find), rule)


def read_for(source: ImageSource, rule: Geometry) -> Picture:
    return read_image(source, _LEAST_PICTURE_SIDE if rule.scales else None)


def find_hand(picture: Picture, finder: Finder) -> Hand:
    if isinstance(found := finder(picture), Hand):
        return found
    if found == "no_hand" and shaped_like_a_crop(picture.pixels):
        raise refusal(found, "if this is already a palm crop, pass cropped=True or --cropped")
    raise refusal(found)


def crop_hand(source: ImageSource, picture: Picture, hand: Hand, rule: Geometry) -> Roi:
    """Crop a hand that was found in `picture`, which was read from `source`."""
    (name, window), reduction = rule.place(hand), picture.reduction
    shorter = min(picture.pixels.shape[:2])
    if min(window.side, hand.breadth) * reduction < _LEAST_SOURCE_SIDE:
        raise refusal("too_small")
    mask = hand.silhouette.within(window, SIZE)
    if np.count_nonzero(mask) < _LEAST_ON_PALM * mask.size:
        raise refusal("too_close" if hand.breadth > shorter else "cut_off")
    corners = in_source(window.corners(), reduction)
    gaps = in_source([hand.left, hand.right], reduction)

    if reduction > 1 and window.side < 0.75 * SIZE:
        picture = read_image(source, int(shorter * SIZE / window.side))
        pitch = picture.reduction / reduction
        window = window.on_grid((pitch - 1) * (0.5 + 0.5j), pitch)
    return Roi(warp_to_grey(picture.pixels, window, SIZE), mask, corners, name, gaps, hand.side)


def in_source(points: list[complex] | Points, reduction: int) -> NDArray[np.float64]:
    """Return points of a reduced picture as rows of (x, y) in the full-size one."""
    return (np.array(points).view(np.float64).reshape(-1, 2) + 0.5) * reduction - 0.5
