"""Labelled palm images: databases on disk, and synthetic hands that need no download."""

from palmcore.datasets.synthetic import (
    DrawnHand,
    draw_hand,
    synthetic_crop,
    synthetic_hand,
    synthetic_scan,
)

__all__ = ["DrawnHand", "draw_hand", "synthetic_crop", "synthetic_hand", "synthetic_scan"]
