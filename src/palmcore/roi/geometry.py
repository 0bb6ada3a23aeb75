"""Where each geometry puts the crop, given the two outer finger gaps.

Stored templates name their geometry, so these numbers never change: a new rule takes a new name.
"""

from collections.abc import Callable
from typing import NamedTuple

from palmcore.ops.cropping import Square
from palmcore.roi.record import SIZE


class Geometry(NamedTuple):
    name: str
    # The square's side and its distance from the line through the gaps, for gaps this far apart.
    side_and_offset: Callable[[float], tuple[float, float]]

    def square(self, left: complex, right: complex) -> Square:
        span = abs(right - left)
        side, offset = self.side_and_offset(span)
        across = (right - left) / span
        return Square((left + right) / 2 + across * complex(-side / 2, offset), across * side)


GEOMETRIES = {
    "palm": Geometry("palm-1", lambda span: (1.17 * span, 0.18 * span)),
    "scanner": Geometry("scanner-1", lambda span: (SIZE, 20)),
}
