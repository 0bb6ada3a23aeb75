"""What a recognition method is to `evaluate`: encode, fit if need be, enrol, score."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import excerpt
from palmcore.errors import InputError, PalmcoreError
from palmcore.evaluation.acquisition import Encoded, Failure, Images

Features = NDArray[Any]
CROPS_PER_STEP = 256


class Method:
    """A recognition method. A subclass defines `score`, and any other step that it needs.

    Features are an array with one entry for each image: whatever `encode` returned for it.
    """

    geometry: str | None = None
    """The crop that it wants of a whole hand. None is the papers' on PolyU, and else "palm"."""
    symmetric = False
    """Whether probe and reference can swap places, so that each pair is scored only once."""
    per_palm = False
    """Whether `score` gives a column for each enrolled palm, and not for each reference."""
    threshold: float | None = None
    """The score at which it decides, if it has one."""

    def encode(self, crops: NDArray[np.uint8]) -> Any:
        """Return an array or list with an entry for each of the (n, 128, 128) crops.

        This learns nothing, as it also sees the probes. None or NaN marks a failure to acquire.
        """
        return crops

    def fit(self, features: Features, labels: NDArray[Any]) -> object:
        """Learn from training images, in place. Each fit starts from a deep copy of the method."""
        return self

    def enroll(self, references: Features, palms: NDArray[np.intp]) -> Any:
        """Return what `score` gets as its references. `palms` numbers their palms from 0."""
        return references

    def score(self, probes: Features, references: Any) -> ArrayLike:
        """Return a matrix with a row for each probe; higher is more alike, and NaN a failure."""
        raise InputError(f"{type(self).__name__} must define score(probes, references)")

    @property
    def learns(self) -> bool:
        return type(self).fit is not Method.fit

    def acquire(self, images: Images) -> Encoded:
        """Crop and encode a dataset. Only a method that does not start from crops replaces this."""
        cropper, paths = images.cropper(self.geometry), images.dataset.paths
        crops = images.crops(cropper)
        features, acquired, failures = crops.images, crops.acquired.copy(), list(crops.failures)
        if type(self).encode is not Method.encode:
            usable = np.flatnonzero(acquired)
            for start in range(0, len(usable), CROPS_PER_STEP):
                some = usable[start : start + CROPS_PER_STEP]
                with blamed(self):
                    batch = _as_features(self.encode(crops.images[some]), len(some))
                    if not start:
                        features = np.zeros((len(paths), *batch.shape[1:]), batch.dtype)
                    features[some], acquired[some] = batch, _usable(batch)
            failures += [
                Failure(index, paths[index], "not_encoded", "the method gave it no features")
                for index in usable[~acquired[usable]].tolist()
            ]
        geometry = None if cropper.cropped else cropper.geometry
        return Encoded(features, acquired, tuple(failures), geometry)


@contextmanager
def blamed(method: object) -> Iterator[None]:
    """Refuse a method whose own code fails, and say where it did."""
    try:
        yield
    except (PalmcoreError, MemoryError):
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        name = method if isinstance(method, str) else type(method).__name__
        raise InputError(
            f"{excerpt(name)} failed with {type(error).__name__}: {excerpt(str(error))} "
            f"({place.filename}, line {place.lineno})"
        ) from error


def _as_features(encoded: Any, count: int) -> Features:
    listed = isinstance(encoded, (list, tuple))
    features = np.fromiter(encoded, object) if listed else np.asarray(encoded)
    if features.shape[:1] != (count,):
        raise InputError(
            f"a method is given a batch of crops and must return an entry for each, "
            f"but {count} crops gave the shape {features.shape}"
        )
    return features


def _usable(features: Features) -> NDArray[np.bool_]:
    if features.dtype == object and features.ndim == 1:
        return np.array([each is not None for each in features])
    if features.dtype.kind == "f":
        return np.asarray(np.isfinite(features).reshape(len(features), -1).all(1))
    return np.ones(len(features), np.bool_)
