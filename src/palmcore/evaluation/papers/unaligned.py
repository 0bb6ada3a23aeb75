"""Ekinci and Aykut's crops of PolyU-I: cut at the finger gaps, and not turned to follow them."""

import cmath
import math
from pathlib import Path

from palmcore.datasets import Dataset
from palmcore.evaluation.acquisition import Crops, stack_crops
from palmcore.ops.runtime import map_in_threads
from palmcore.progress import Progress
from palmcore.roi import Cropper, Roi, extract_roi

QUARTER_TURN = math.pi / 2


def unaligned_crops(dataset: Dataset, finder: str, progress: Progress) -> Crops:
    aligned = Cropper(finder=finder, geometry="scanner")

    def crop(path: Path) -> Roi:
        gaps = aligned(path).gaps
        assert gaps is not None
        left, right = (complex(*gap) for gap in gaps)
        reach, angle = cmath.polar((right - left) / 2)
        half = cmath.rect(reach, round(angle / QUARTER_TURN) * QUARTER_TURN)
        level = [(left + right) / 2 + side * half for side in (-1, 1)]
        return extract_roi(path, geometry="scanner", gaps=[(p.real, p.imag) for p in level])

    return stack_crops(dataset, map_in_threads(crop, dataset.paths), progress)
