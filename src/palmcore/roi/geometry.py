"""Where each geometry puts the crop.

Stored templates name their geometry, so these rules never change: a new rule takes a new name.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from palmcore.checks import one_of
from palmcore.ops.cropping import Hand, Square
from palmcore.roi.record import SIZE

# The palm's breadth over the distance between the outer gaps, with the fingers a little apart.
BREADTH_PER_SPAN = 1.9
# The stored name for an image that came as a crop.
GIVEN = "given-1"


class Geometry(NamedTuple):
    name: str
    place: Callable[[Hand], Square]
    # Whether the square's size follows the hand's, so that a reduced picture serves as well.
    scales: bool


def _below_gaps(hand: Hand, side: float, offset: float) -> Square:
    across = (hand.right - hand.left) / abs(hand.right - hand.left)
    middle = (hand.left + hand.right) / 2
    return Square(middle + across * complex(-side / 2, offset), across * side)


def _palm(hand: Hand) -> Square:
    # The gaps draw together as the fingers close, so the palm's breadth has half of the say.
    size = math.sqrt(abs(hand.right - hand.left) * hand.breadth / BREADTH_PER_SPAN)
    return _below_gaps(hand, 1.17 * size, 0.18 * size)


def _scanner(hand: Hand) -> Square:
    return _below_gaps(hand, SIZE, 20)


GEOMETRIES = {
    "palm": Geometry("palm-1", _palm, scales=True),
    "scanner": Geometry("scanner-1", _scanner, scales=False),
}


def geometry_named(name: str) -> Geometry:
    return GEOMETRIES[one_of(name, "geometry", GEOMETRIES)]


def comparable(first: str, second: str) -> bool:
    """Whether crops of two stored geometries show the palm at one scale.

    A crop that the caller made may follow any rule, so it is taken on trust.
    """
    return first == second or GIVEN in (first, second)
