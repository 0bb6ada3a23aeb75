"""Finds a hand by its outline, against a plain background."""

from typing import NamedTuple

from palmcore.images import Picture, Pixels
from palmcore.ops.cropping import locate_hand
from palmcore.roi.hand import BREADTH_PER_SPAN, Hand, Region, Window

_SAME_GAP = 0.4  # spans


class Outline(NamedTuple):
    hand: Hand
    proof: float
    """Above 0, and about 6 for a typical hand on a rig."""
    fingers: float
    """How far they show, in palm radii: over 1 when they are whole."""

    def has_gaps_at(self, left: complex, right: complex) -> bool:
        apart = max(abs(self.hand.left - left), abs(self.hand.right - right))
        return apart < _SAME_GAP * abs(right - left)

    def view(self) -> Window:
        """Return the window in which the landmark network expects such a hand."""
        left, right = self.hand.left, self.hand.right
        span = (right - left) * (self.hand.breadth / BREADTH_PER_SPAN / abs(right - left)) ** 0.5
        return Window.square((left + right) / 2 + 0.4j * span, 5.3 * span)


def find_by_outline(picture: Picture) -> Hand | str:
    outline = proven_outline(picture.pixels)
    return outline.hand if outline else "no_hand"


def proven_outline(pixels: Pixels) -> Outline | None:
    if (found := locate_hand(pixels)) is None:
        return None
    cells, origin, pitch, left, right, breadth, proof, fingers = found
    hand = Hand(Region(cells, origin, pitch), left, right, breadth)
    return Outline(hand, proof, fingers) if proof > 0 else None
