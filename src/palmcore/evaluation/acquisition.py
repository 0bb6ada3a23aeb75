"""Turning every image of a dataset into a crop or features, and recording those that fail."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from palmcore.checks import fits_in_memory, progress_callback
from palmcore.datasets import Dataset
from palmcore.errors import InputError, PalmcoreError
from palmcore.evaluation.arguments import instance_of
from palmcore.ops.runtime import map_in_threads
from palmcore.progress import Progress, no_progress
from palmcore.roi import SIZE, Cropper, Roi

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


class Encoded(NamedTuple):
    """What a method made of each image. An entry of `features` counts only where `acquired`."""

    features: NDArray[Any]
    acquired: NDArray[np.bool_]
    failures: tuple[Failure, ...] = ()
    geometry: str | None = None  # None where no hand was cropped

    def require_some(self) -> "Encoded":
        if self.failures and not self.acquired.any():
            [(reason, _)] = Counter(failure.reason for failure in self.failures).most_common(1)
            example = next(failure for failure in self.failures if failure.reason == reason)
            raise InputError(
                f"every image failed to acquire, such as {example.path}: {example.message}"
            )
        return self


class Images:
    """A dataset's images as the methods of one run get them. Each crop is cut only once.

    `geometry` overrides what a method asks for, and `usual` serves those that ask for nothing.
    """

    def __init__(
        self, dataset: Dataset, finder: str, geometry: str | None, usual: str, progress: Progress
    ) -> None:
        self.dataset, self.progress = dataset, progress_callback(progress)
        self.seconds_saved = 0.0
        self._finder, self._geometry, self._usual = finder, geometry, usual
        self._crops: dict[Cropper, tuple[Crops, float]] = {}
        self.cropper()  # Refuses a wrong option before any work.

    def cropper(self, preferred: str | None = None) -> Cropper:
        geometry = (preferred or self._usual) if self._geometry is None else self._geometry
        return Cropper(self.dataset.cropped, self._finder, geometry)

    def crops(self, cropper: Cropper) -> Crops:
        if cropper in self._crops:
            self.seconds_saved += self._crops[cropper][1]
        else:
            start, rois = time.perf_counter(), map_in_threads(cropper, self.dataset.paths)
            crops = stack_crops(self.dataset, rois, self.progress)
            self._crops[cropper] = crops, time.perf_counter() - start
        return self._crops[cropper][0]


def papers_geometry(*datasets: Dataset) -> str:
    """Return the crop for published methods: their own on PolyU's scans."""
    return "scanner" if all(each.layout.startswith("PolyU") for each in datasets) else "palm"


def load_crops(
    dataset: Dataset,
    geometry: str | None = None,
    *,
    finder: str = "auto",
    progress: Progress = no_progress,
) -> Crops:
    """Crop every image of a dataset.

    Args:
        dataset: What `load_dataset` returns.
        geometry: "palm" or "scanner". By default "scanner" on PolyU layouts, and else "palm".
        finder: How hands are found, as in `extract_roi`.
        progress: Called with a stage's name, the items done and the items in all.

    Returns:
        The 128x128 crops, with the images that failed.

    Raises:
        InputError: An argument is wrong.
    """
    usual = papers_geometry(instance_of(dataset, "dataset", Dataset))
    images = Images(dataset, finder, geometry, usual, progress)
    return images.crops(images.cropper())


def stack_crops(dataset: Dataset, rois: Iterable[Roi | PalmcoreError], progress: Progress) -> Crops:
    fits_in_memory(len(dataset) * SIZE * SIZE, "holding the crops")
    images = np.zeros((len(dataset), SIZE, SIZE), np.uint8)
    acquired, failures = np.zeros(len(dataset), np.bool_), list[Failure]()
    stage = "Reading crops" if dataset.cropped else "Cropping"
    for index, roi in successes(dataset, rois, failures, stage, progress):
        images[index], acquired[index] = roi.image, True
    return Crops(images, acquired, tuple(failures))


def successes(
    dataset: Dataset,
    outcomes: Iterable[Made | PalmcoreError],
    failures: list[Failure],
    stage: str,
    progress: Progress,
) -> Iterator[tuple[int, Made]]:
    """Yield each image's index and outcome, or add its refusal to `failures`."""
    for index, (path, outcome) in enumerate(zip(dataset.paths, outcomes, strict=True)):
        if isinstance(outcome, PalmcoreError):
            message = str(outcome).removeprefix(f"{path}: ")
            failures.append(Failure(index, path, outcome.reason, message))
        else:
            yield index, outcome
        progress(stage, index + 1, len(dataset))
