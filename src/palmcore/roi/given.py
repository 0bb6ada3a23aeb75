"""Images that are already palm crops."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from palmcore.errors import CaptureError
from palmcore.images import ImageSource, Pixels, read_image
from palmcore.ops.cropping import may_show_outline, resize_to_grey
from palmcore.roi.finders.outline import proven_outline
from palmcore.roi.geometry import GIVEN
from palmcore.roi.record import SIZE, Roi

# No camera's frame is this near to square.
_CROP_ASPECT = 1.2
_ALL_PALM = np.ones((SIZE, SIZE), np.bool_)
_ALL_PALM.flags.writeable = False


def roi_from_crop(source: ImageSource) -> Roi:
    """Bring a palm crop of any size to 128x128 grey.

    Args:
        source: A path, bytes, a binary file, an array or a PIL image.

    Returns:
        The crop. An array that is already 128x128 grey is not copied.

    Raises:
        CaptureError: The image shows a whole hand.
        ImageError: It cannot be read.
    """
    pixels, reduction = read_image(source, least_side=4 * SIZE)
    height, width = pixels.shape[:2]
    suspect = not shaped_like_a_crop(pixels) or may_show_outline(pixels)
    if suspect and proven_outline(pixels):
        raise CaptureError(
            "whole_hand",
            "this image shows a whole hand, not a palm crop: leave out cropped=True or --cropped",
        )
    corners = _frame_corners(width * reduction, height * reduction)
    if pixels.shape != (SIZE, SIZE):
        pixels = resize_to_grey(pixels, SIZE)
    return Roi(pixels, _ALL_PALM, corners, GIVEN)


def shaped_like_a_crop(pixels: Pixels) -> bool:
    height, width = pixels.shape[:2]
    return bool(height < _CROP_ASPECT * width and width < _CROP_ASPECT * height)


@lru_cache(maxsize=16)
def _frame_corners(width: int, height: int) -> NDArray[np.float64]:
    corners: NDArray[np.float64] = (
        np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    )
    corners.flags.writeable = False
    return corners
