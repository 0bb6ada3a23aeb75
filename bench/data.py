"""Real palm crops for the benchmarks, kept in build/bench-data so that they are cut only once."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from palmcore.roi import extract_roi, roi_from_crop

CACHE = Path(__file__).parents[1] / "build" / "bench-data"


class Crops(NamedTuple):
    """(n, 128, 128) uint8 crops and their palms: the first capture session, then the second."""

    images: np.ndarray
    labels: np.ndarray

    @property
    def enrolled(self):
        return Crops(*(np.split(part, 2)[0] for part in self))

    @property
    def probes(self):
        return Crops(*(np.split(part, 2)[1] for part in self))


@cache
def polyu(data_dir):
    """The 600 PolyU-I scans of 100 palms."""
    folder = data_dir / "polyu1"
    paths = sorted(folder.glob("*_[123].bmp")) + sorted(folder.glob("*_[456].bmp"))
    images = _stored("polyu1", paths, lambda path: extract_roi(path, geometry="scanner"))
    return Crops(images, np.array([int(path.stem.split("_")[1]) for path in paths]))


@cache
def tongji(data_dir):
    """The 6000 Tongji crops of 300 palms."""
    paths = sorted((data_dir / "tongji-roi").glob("session[12]/*.png"))
    images = _stored("tongji", paths, roi_from_crop)
    return Crops(images, np.array([(int(path.stem) - 1) // 10 for path in paths]))


def _stored(name, paths, crop):
    file = CACHE / f"{name}-{len(paths)}.npy"
    if not file.exists():
        images = np.stack([crop(path).image for path in paths])
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(file, images)
    return np.load(file)
