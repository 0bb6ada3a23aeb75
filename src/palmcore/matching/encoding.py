"""Images to templates."""

import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TypeAlias, cast

from palmcore.checks import check_collection, progress_callback
from palmcore.errors import CaptureError, PalmcoreError
from palmcore.images import ImageSource
from palmcore.matching.encoders import CURRENT, current_code
from palmcore.matching.template import MAGIC, Template
from palmcore.ops.runtime import map_in_threads
from palmcore.progress import Progress, no_progress
from palmcore.roi import Cropper, Roi

TemplateSource: TypeAlias = "Template | Roi | ImageSource"


def encode(image: "Roi | ImageSource", *, cropped: bool = False, finder: str = "auto") -> Template:
    """Make the template of a palm.

    Args:
        image: A path, bytes, a binary file, an array, a PIL image or a `Roi`.
        cropped: Whether the image is already a palm crop, of any size.
        finder: How to find the hand otherwise, as in `extract_roi`.

    Returns:
        The template, to compare or to store.

    Raises:
        CaptureError: The picture shows no open palm, or is not good enough.
        ImageError: It cannot be read.
    """
    return crop_and_encode(image, Cropper(cropped, finder))[1]


def crop_and_encode(image: "Roi | ImageSource", crop: Cropper) -> tuple[Roi, Template]:
    try:
        roi = image if isinstance(image, Roi) else crop(image)
        return roi, Template(current_code(roi), roi.geometry, CURRENT.name)
    except CaptureError as error:
        if isinstance(image, (str, os.PathLike)):
            raise error.about(os.fsdecode(image)) from None
        raise


def encode_batch(
    images: "Iterable[Roi | ImageSource]",
    cropped: bool = False,
    *,
    finder: str = "auto",
    progress: Progress = no_progress,
) -> list[Template | PalmcoreError]:
    """Encode on all threads. Each image gives, in order, its template or its refusal."""
    check_collection(images, "images")
    progress = progress_callback(progress)
    total = len(images) if isinstance(images, Sized) else 0
    results: list[Template | PalmcoreError] = []
    for result in encode_each(images, Cropper(cropped, finder)):
        results.append(result)
        progress("Encoding", len(results), max(total, len(results)))
    return results


def encode_each(
    sources: Iterable[TemplateSource], crop: Cropper
) -> Iterator[Template | PalmcoreError]:
    """Yield each source's template or its refusal, in order. Only a few are held at a time."""
    return map_in_threads(lambda source: as_template(source, crop), sources)


def encode_all(sources: Sequence[TemplateSource], crop: Cropper, name: str) -> list[Template]:
    """Raise the first refusal. A source that is no file is called `name`, with its position."""
    made = encode_each([source for source in sources if not isinstance(source, Template)], crop)
    templates = []
    for position, source in enumerate(sources):
        result = source if isinstance(source, Template) else next(made)
        if isinstance(result, Template):
            templates.append(result)
        elif isinstance(source, (str, os.PathLike)):
            raise result
        else:
            raise result.about(name.format(position))
    return templates


def as_template(source: "TemplateSource | PalmcoreError", crop: Cropper) -> Template:
    """Pass a template through, read its stored bytes, or encode an image."""
    return ready_template(source) or crop_and_encode(cast("Roi | ImageSource", source), crop)[1]


def ready_template(source: "TemplateSource | PalmcoreError") -> Template | None:
    """Return the template that a source already is, or None for a picture."""
    if isinstance(source, Template):
        return source
    if isinstance(source, PalmcoreError):
        raise source  # An entry of encode_batch that was not checked.
    if isinstance(source, (bytes, bytearray, memoryview)) and source[: len(MAGIC)] == MAGIC:
        return Template.from_bytes(source)
    return None
