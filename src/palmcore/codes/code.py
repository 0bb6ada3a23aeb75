"""A classic code as an object that encodes and compares."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palmcore.checks import check_collection, listed, one_of, shown
from palmcore.codes.descriptions import DESCRIPTIONS
from palmcore.errors import InputTypeError
from palmcore.images import ImageSource
from palmcore.ops.codes import CodeKernels, Words
from palmcore.roi import SIZE, Roi, roi_from_crop

Templates = NDArray[np.void] | Iterable[np.void]


class Code:
    """One of the classic coding methods. It has no quality gate, and makes no decisions.

    A template is a NumPy record whose type names its code, so an array of them can be indexed and
    saved like any other, and cannot be compared by another code.

    Args:
        name: One of `NAMES`, such as "compcode".
        shift: The most cells by which a template moves along each axis in a comparison, up to a
            quarter of its side. By default 3 cells of 4 pixels, or for "don" 7 cells of 1.

    Raises:
        InputError: There is no such code, or the shift is out of range.
    """

    def __init__(self, name: str, *, shift: int | None = None) -> None:
        description = DESCRIPTIONS[one_of(name, "name", DESCRIPTIONS)]
        self._kernels = CodeKernels(description, description.shift if shift is None else shift)
        self.name = name
        self.dtype = np.dtype([(name, np.uint32, (self._kernels.words,))])

    @property
    def shift(self) -> int:
        return self._kernels.shift

    def __repr__(self) -> str:
        return f"Code({self.name!r}, shift={self.shift})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Code, shift=self.shift), (self.name,)

    def encode(self, crop: Roi | ImageSource) -> np.void:
        """Make one palm's template.

        Args:
            crop: A `Roi`, or an image of any size that is already a palm crop.

        Returns:
            The template.

        Raises:
            ImageError, NotFoundError: The image cannot be read.
            CaptureError: It shows a whole hand, which `extract_roi` must crop first.
        """
        template: np.void = self._kernels.encode(_pixels(crop)[None]).view(self.dtype)[0, 0]
        return template

    def encode_batch(self, crops: Iterable[Roi | ImageSource]) -> NDArray[np.void]:
        """Make the templates of many palms.

        Args:
            crops: What `encode` takes, in any iterable. An (n, 128, 128) uint8 array is read in
                place, on all threads.

        Returns:
            An array of the templates.

        Raises:
            InputTypeError: `crops` is a single image.
            ImageError, NotFoundError, CaptureError: As in `encode`, for the first crop that fails.
        """
        if isinstance(crops, np.ndarray) and crops.ndim == 2:
            raise InputTypeError("crops must be several images: encode takes one")
        if not _is_ready(crops, 3):
            check_collection(crops, "crops")
            each = [np.array(_pixels(crop)) for crop in crops]  # A generator may refill one array.
            crops = np.array(each, np.uint8).reshape(-1, SIZE, SIZE)
        return self._kernels.encode(np.asarray(crops)).view(self.dtype)[:, 0]

    def compare(self, a: np.void, b: np.void) -> float:
        """Return the score of two templates: 1 minus their distance, so higher is more alike.

        Args:
            a, b: Templates of this code.

        Returns:
            The score, from 0 to 1.

        Raises:
            InputTypeError: `a` or `b` is not a template of this code.
        """
        return self._kernels.compare(self._one(a, "a"), self._one(b, "b")).item()

    def compare_all(self, probes: Templates, references: Templates) -> NDArray[np.float32]:
        """Score every probe against every reference, on all threads.

        Args:
            probes, references: Arrays or lists of this code's templates.

        Returns:
            A matrix with a row for each probe.

        Raises:
            InputTypeError: An entry is not a template of this code.
            TooLargeError: The matrix would not fit in memory.
        """
        rows, columns = self._many(probes, "probes"), self._many(references, "references")
        return self._kernels.compare(rows, columns)

    def planes(self, template: np.void) -> NDArray[np.bool_]:
        """Return a template's bits as (planes, rows, columns)."""
        return self._kernels.unpack(self._one(template, "template"))

    def _one(self, template: Any, name: str) -> Words:
        if not isinstance(template, np.void | np.ndarray) or template.dtype != self.dtype:
            fields = getattr(getattr(template, "dtype", None), "names", None)
            found = f"one of {shown(fields[0])}" if fields else shown(template)
            raise InputTypeError(f"{name} must be a template of {self.name!r}, not {found}")
        if template.ndim:
            raise InputTypeError(f"{name} must be one template: compare_all takes several")
        words: Words = template[self.name][None]
        return words

    def _many(self, templates: Any, name: str) -> Words:
        stacked = isinstance(templates, np.ndarray) and templates.ndim == 1
        if stacked and templates.dtype == self.dtype:
            return np.asarray(np.require(templates[self.name], requirements=["C", "A"]))
        rows = [self._one(each, f"each of the {name}") for each in listed(templates, name)]
        return np.array(rows, np.uint32).reshape(-1, self._kernels.words)


def _is_ready(crops: object, dimensions: int) -> bool:
    return (
        isinstance(crops, np.ndarray)
        and crops.dtype == np.uint8
        and crops.shape[dimensions - 2 :] == (SIZE, SIZE)
    )


def _pixels(crop: Any) -> NDArray[np.uint8]:
    if isinstance(crop, Roi):
        return crop.image
    return np.asarray(crop) if _is_ready(crop, 2) else roi_from_crop(crop).image
