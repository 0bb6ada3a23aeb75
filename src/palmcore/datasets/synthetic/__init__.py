"""Seeded pictures of hands that do not exist, for tests and demonstrations.

Shapes are laid out in hand units, on a right palm with its fingers up: the index-middle gap is at
(0.5, 0), the ring-little gap at (-0.5, 0), and y grows towards the wrist.
"""

from palmcore.datasets.synthetic.captures import (
    DrawnHand,
    draw_hand,
    synthetic_crop,
    synthetic_hand,
    synthetic_scan,
)

__all__ = ["DrawnHand", "draw_hand", "synthetic_crop", "synthetic_hand", "synthetic_scan"]
