"""Which parts around a palm are its skin, where there is no outline to go by."""

from palmcore.images import Pixels
from palmcore.ops.cropping import find_skin
from palmcore.roi.finders.pose import Pose
from palmcore.roi.hand import Region, Window

_CELLS = 48
# In the mean hand's frame, clockwise: what is skin on every hand, and what is skin on some.
_CORE = (-0.35 + 0.3j, 0.5 + 0.25j, 0.5 + 1.2j, -0.35 + 1.2j)
_REACH = (-0.95 + 0j, 1.0 - 0.05j, 1.1 + 1.2j, 0.8 + 2.05j, -0.5 + 2.05j, -1.1 + 1.4j)


def skin_around(pixels: Pixels, pose: Pose) -> Region:
    """Take the palm's usual shape, less what has another colour or lies outside the picture."""
    reach = pose.place(_REACH)
    xs, ys = sorted([point.real for point in reach]), sorted([point.imag for point in reach])
    low, pitch = complex(xs[0], ys[0]), max(xs[-1] - xs[0], ys[-1] - ys[0]) / (_CELLS - 1)
    window = Window.square(low + pitch * (_CELLS - 1) * (0.5 + 0.5j), _CELLS * pitch)
    return Region(find_skin(pixels, window, _CELLS, pose.place(_CORE), reach), low, pitch)
