"""Images to templates."""

import os
from collections.abc import Iterable, Sized
from typing import TypeAlias

from palmcore.errors import CaptureError, InputTypeError, PalmcoreError
from palmcore.images import ImageSource
from palmcore.matching.gate import MESSAGES, refusal_reason
from palmcore.matching.template import MAGIC, Template
from palmcore.ops.matching import encode_crop
from palmcore.ops.runtime import map_in_threads
from palmcore.progress import Progress, no_progress
from palmcore.roi import Roi, extract_roi, roi_from_crop

TemplateSource: TypeAlias = "Template | Roi | ImageSource"


def encode(image: "Roi | ImageSource", *, cropped: bool = False) -> Template:
    """Make the template of a hand, given as a path, bytes, an array, a PIL image or a `Roi`.

    With `cropped`, the image is already a palm crop, of any size. A picture that is not good
    enough raises `CaptureError`.
    """
    return crop_and_encode(image, cropped)[1]


def crop_and_encode(image: "Roi | ImageSource", cropped: bool) -> tuple[Roi, Template]:
    try:
        roi = (
            image if isinstance(image, Roi) else (roi_from_crop if cropped else extract_roi)(image)
        )
        code, quality = encode_crop(roi.image, roi.mask)
        if reason := refusal_reason(quality):
            raise CaptureError(reason, MESSAGES[reason])
    except CaptureError as error:
        if isinstance(image, (str, os.PathLike)):
            raise CaptureError(error.reason, f"{os.fsdecode(image)}: {error}") from None
        raise
    return roi, Template(code, roi.geometry)


def encode_batch(
    images: "Iterable[Roi | ImageSource]",
    cropped: bool = False,
    *,
    progress: Progress = no_progress,
) -> list[Template | PalmcoreError]:
    """Encode on all threads. Each image gives, in order, its template or its refusal."""
    check_collection(images, "images")
    total = len(images) if isinstance(images, Sized) else 0
    results: list[Template | PalmcoreError] = []
    for result in map_in_threads(lambda image: encode(image, cropped=cropped), images):
        results.append(result)
        progress("Encoding", len(results), max(total, len(results)))
    return results


def as_template(source: TemplateSource, cropped: bool = False) -> Template:
    """Pass a template through, read its stored bytes, or encode an image."""
    if isinstance(source, Template):
        return source
    if isinstance(source, PalmcoreError):
        raise source  # An entry of encode_batch that was not checked.
    if isinstance(source, (bytes, bytearray, memoryview)) and source[: len(MAGIC)] == MAGIC:
        return Template.from_bytes(source)
    return encode(source, cropped=cropped)


def check_collection(values: object, name: str) -> None:
    if isinstance(values, (str, bytes, os.PathLike)) or not isinstance(values, Iterable):
        raise InputTypeError(f"{name} must be a list, not one {type(values).__name__}")
