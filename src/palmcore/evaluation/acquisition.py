"""Turning every image of a dataset into a crop or a template, and recording those that fail."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from palmcore.checks import fits_in_memory, one_of
from palmcore.datasets import Dataset
from palmcore.errors import PalmcoreError
from palmcore.ops.runtime import map_in_threads
from palmcore.progress import Progress, no_progress
from palmcore.roi import SIZE, Roi, extract_roi, roi_from_crop
from palmcore.roi.geometry import GEOMETRIES

Made = TypeVar("Made")


class Failure(NamedTuple):
    """An image that failed to acquire. `reason` is its error's."""

    image: int
    path: Path
    reason: str
    message: str


@dataclass(frozen=True, eq=False)
class Crops:
    """A crop for each image of a dataset; black where `acquired` is false."""

    images: NDArray[np.uint8]
    acquired: NDArray[np.bool_]
    failures: tuple[Failure, ...]


def papers_geometry(dataset: Dataset) -> str:
    """Return the crop for the papers' methods: their own on PolyU's scans."""
    return "scanner" if dataset.layout.startswith("PolyU") else "palm"


def cropper(dataset: Dataset, geometry: str) -> Callable[[Path], Roi]:
    one_of(geometry, "geometry", GEOMETRIES)
    return roi_from_crop if dataset.cropped else partial(extract_roi, geometry=geometry)


def load_crops(
    dataset: Dataset, geometry: str | None = None, *, progress: Progress = no_progress
) -> Crops:
    """Crop every image. `geometry` is "scanner" by default on PolyU layouts, and else "palm"."""
    crop = cropper(dataset, geometry or papers_geometry(dataset))
    fits_in_memory(len(dataset) * SIZE * SIZE, "holding the crops")
    images = np.zeros((len(dataset), SIZE, SIZE), np.uint8)
    acquired = np.zeros(len(dataset), np.bool_)

    def store(index: int) -> None:
        images[index] = crop(dataset.paths[index]).image
        acquired[index] = True

    stage = "Reading crops" if dataset.cropped else "Cropping"
    return Crops(images, acquired, acquire(dataset, store, stage, progress)[1])


def acquire(
    dataset: Dataset, make: Callable[[int], Made], stage: str, progress: Progress
) -> tuple[dict[int, Made], tuple[Failure, ...]]:
    """Call `make` with each image's index, in threads."""
    made, failures = {}, []
    for index, outcome in enumerate(map_in_threads(make, range(len(dataset)))):
        if isinstance(outcome, PalmcoreError):
            failures.append(Failure(index, dataset.paths[index], outcome.reason, str(outcome)))
        else:
            made[index] = outcome
        progress(stage, index + 1, len(dataset))
    return made, tuple(failures)
