"""Where each geometry puts the crop.

Stored templates name their geometry, so these rules never change: a new rule takes a new name.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from palmcore.checks import one_of
from palmcore.roi.hand import BREADTH_PER_SPAN, Hand, Window
from palmcore.roi.record import SIZE

# The stored name for an image that came as a crop.
GIVEN = "given-1"


class Geometry(NamedTuple):
    names: tuple[str, ...]
    """The stored names of its rules, whose crops can all be compared."""
    place: Callable[[Hand], tuple[str, Window]]
    scales: bool
    """Whether the crop's size follows the hand's, so that a reduced picture serves as well."""


def _below_gaps(hand: Hand, side: float, offset: float, tilt: complex = 1j) -> Window:
    across = (hand.right - hand.left) / abs(hand.right - hand.left)
    middle, down = (hand.left + hand.right) / 2, across * tilt
    return Window(middle - across * side / 2 + down * offset, across * side, down * side)


def _palm(hand: Hand) -> tuple[str, Window]:
    # The gaps draw together as the fingers close, so the palm's breadth has half of the say.
    size = math.sqrt(abs(hand.right - hand.left) * hand.breadth / BREADTH_PER_SPAN)
    window = _below_gaps(hand, 1.17 * size, 0.18 * size, hand.tilt or 1j)
    return "palm-1" if hand.tilt is None else "palm-2", window


def _scanner(hand: Hand) -> tuple[str, Window]:
    return "scanner-1", _below_gaps(hand, SIZE, 20)


GEOMETRIES = {
    "palm": Geometry(("palm-1", "palm-2"), _palm, scales=True),
    "scanner": Geometry(("scanner-1",), _scanner, scales=False),
}


def option_for(stored: str) -> str | None:
    """Return the `geometry=` whose crops can be compared with a stored geometry's."""
    return next((option for option, rule in GEOMETRIES.items() if stored in rule.names), None)


def geometry_named(name: str) -> Geometry:
    return GEOMETRIES[one_of(name, "geometry", GEOMETRIES)]


def comparable(first: str, second: str) -> bool:
    """Whether crops of two stored geometries show the palm at one scale.

    A crop that the caller made may follow any rule, so it is taken on trust.
    """
    alike = (option_for(first) or first) == (option_for(second) or second)
    return alike or GIVEN in (first, second)
