"""Images that are already palm crops."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from palmcore.images import ImageSource, read_image
from palmcore.roi.record import SIZE, Roi

GEOMETRY = "given-1"

_ALL_PALM = np.ones((SIZE, SIZE), np.bool_)
_ALL_PALM.flags.writeable = False


def roi_from_crop(source: ImageSource) -> Roi:
    """Bring a palm crop of any size to 128x128 grey. An array already like that is not copied."""
    pixels, reduction = read_image(source, least_side=4 * SIZE)
    corners = _frame_corners(pixels.shape[1] * reduction, pixels.shape[0] * reduction)
    if pixels.shape != (SIZE, SIZE):
        from PIL import Image

        if pixels.ndim == 3:
            pixels = ((pixels @ np.array([1, 2, 1], np.uint16) + 2) >> 2).astype(np.uint8)
        pixels = np.asarray(Image.fromarray(pixels).resize((SIZE, SIZE), Image.Resampling.BILINEAR))
    return Roi(pixels, _ALL_PALM, corners, GEOMETRY)


@lru_cache(maxsize=16)
def _frame_corners(width: int, height: int) -> NDArray[np.float64]:
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    corners.flags.writeable = False
    return corners
