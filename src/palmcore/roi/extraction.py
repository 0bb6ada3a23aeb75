"""A whole hand to its palm crop: read, locate, place the square, check it, warp."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.errors import CaptureError, InputError
from palmcore.images import ImageSource, Picture, read_image, rereadable
from palmcore.ops.cropping import Hand, locate_hand, warp_mask, warp_to_grey
from palmcore.roi.geometry import Geometry, geometry_named
from palmcore.roi.hints import hand_from_gaps, hand_from_landmarks
from palmcore.roi.record import SIZE, Roi

# A large JPEG is decoded at a size whose shorter side has at least this many pixels.
_LEAST_PICTURE_SIDE = 600
_LEAST_SOURCE_SIDE = 48  # of the square, in pixels
_LEAST_ON_PALM = 0.6  # of the square's area


def extract_roi(
    source: ImageSource,
    *,
    geometry: str = "palm",
    gaps: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
) -> Roi:
    """Find the palm in a picture of a whole hand and crop it, fingers up, or raise `CaptureError`.

    geometry: "palm" follows the hand's size. "scanner" is the papers' square of 128 source pixels.
    gaps: the (x, y) of the gaps between index and middle finger and between ring and little
        finger, in either order.
    landmarks: the 21 standard hand landmarks. With these or `gaps`, any background will do.
    """
    rule = geometry_named(geometry)
    if gaps is not None and landmarks is not None:
        raise InputError("pass gaps or landmarks, not both")
    source = rereadable(source)
    picture = read_for(source, rule)
    if gaps is not None:
        hand = hand_from_gaps(picture, gaps)
    elif landmarks is not None:
        hand = hand_from_landmarks(picture, landmarks)
    else:
        hand = find_hand(picture)
    return crop_hand(source, picture, hand, rule)


def read_for(source: ImageSource, rule: Geometry) -> Picture:
    return read_image(source, _LEAST_PICTURE_SIDE if rule.scales else None)


def find_hand(picture: Picture) -> Hand:
    if hand := locate_hand(picture.pixels):
        return hand
    raise CaptureError(
        "no_hand",
        "no hand found: show the palm and fingers against a plain background "
        "(for an image that is already a palm crop, pass cropped=True or --cropped)",
    )


def crop_hand(source: ImageSource, picture: Picture, hand: Hand, rule: Geometry) -> Roi:
    """Crop a hand that was found in `picture`, which was read from `source`."""
    square, reduction = rule.place(hand), picture.reduction
    if min(abs(square.edge), hand.breadth) * reduction < _LEAST_SOURCE_SIDE:
        raise CaptureError("too_small", "the hand is too small in the picture: move closer")
    mask = warp_mask(hand.silhouette, square, SIZE)
    if np.count_nonzero(mask) < _LEAST_ON_PALM * mask.size:
        raise CaptureError("cut_off", "the palm is cut off: bring the whole palm into view")
    corners = _in_source(square.corners(), reduction)

    if reduction > 1 and abs(square.edge) < 0.75 * SIZE:
        least_side = int(min(picture.pixels.shape[:2]) * SIZE / abs(square.edge))
        picture = read_image(source, least_side)
        pitch = picture.reduction / reduction
        square = square.on_grid((pitch - 1) * (0.5 + 0.5j), pitch)
    image = warp_to_grey(picture.pixels, square, SIZE)
    return Roi(image, mask, corners, rule.name, _in_source([hand.left, hand.right], reduction))


def _in_source(points: list[complex], reduction: int) -> NDArray[np.float64]:
    return (np.array(points).view(np.float64).reshape(-1, 2) + 0.5) * reduction - 0.5
