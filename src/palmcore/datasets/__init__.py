"""Labelled palm images: databases on disk, and synthetic hands that need no download."""

from palmcore.datasets.dataset import Dataset, DatasetError
from palmcore.datasets.loading import load_dataset
from palmcore.datasets.synthetic import (
    DrawnHand,
    draw_hand,
    synthetic_crop,
    synthetic_hand,
    synthetic_scan,
)

__all__ = [
    "Dataset",
    "DatasetError",
    "DrawnHand",
    "draw_hand",
    "load_dataset",
    "synthetic_crop",
    "synthetic_hand",
    "synthetic_scan",
]
