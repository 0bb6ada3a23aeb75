"""Which parts around a palm are its skin, where there is no outline to go by."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from palmcore.images import Pixels
from palmcore.ops.cropping import warp_to_warm
from palmcore.roi.finders.pose import Pose
from palmcore.roi.hand import Region, Window

_CELLS = 48
# In the mean hand's frame, clockwise: what is skin on every hand, and what is skin on some.
_CORE = np.array([-0.35 + 0.3j, 0.5 + 0.25j, 0.5 + 1.2j, -0.35 + 1.2j])
_REACH = np.array([-0.95 + 0j, 1.0 - 0.05j, 1.1 + 1.2j, 0.8 + 2.05j, -0.5 + 2.05j, -1.1 + 1.4j])
# Outside the core, skin keeps within these of the core's median: in the log of its brightness, and
# in the shares of red and blue.
_MOST_SHADE, _MOST_TINT = 0.75, 0.06
_DARK = 0.08  # Added to the brightness, so that the noise of dark pixels does not pass for colour.
_GRID = np.arange(_CELLS) + 1j * np.arange(_CELLS)[:, None]


def skin_around(pixels: Pixels, pose: Pose) -> Region:
    """Take the palm's usual shape, less what has another colour or lies outside the picture."""
    reach = pose.place(_REACH)
    low = complex(reach.real.min(), reach.imag.min())
    pitch = max(np.ptp(reach.real), np.ptp(reach.imag)) / (_CELLS - 1)
    points = low + pitch * _GRID
    colours = np.empty((_CELLS, _CELLS, 3), np.float32)
    warp_to_warm(pixels, Window.square(points.mean(), _CELLS * pitch), colours)

    brightness = colours.sum(axis=2, keepdims=True) + _DARK
    looks = np.dstack(
        [np.log(brightness) / _MOST_SHADE, colours[..., ::2] / brightness / _MOST_TINT]
    )
    core = _inside(points, pose.place(_CORE))
    usual = np.sort(looks[core], axis=0)[np.count_nonzero(core) // 2]
    alike = np.square(looks - usual).sum(axis=2) < 1
    height, width = pixels.shape[:2]
    seen = _inside(points, np.array([0, width, width + 1j * height, 1j * height]) - (0.5 + 0.5j))
    skin = (core | alike) & _inside(points, reach) & seen
    return Region(skin * np.uint8(255), low, pitch)


def _inside(points: NDArray[Any], polygon: NDArray[Any]) -> NDArray[np.bool_]:
    """The polygon is convex, and may run either way round."""
    edges = (np.roll(polygon, -1) - polygon).conj()[:, None, None]
    beside = ((points - polygon[:, None, None]) * edges).imag > 0
    return np.asarray(beside.all(axis=0) | ~beside.any(axis=0))
