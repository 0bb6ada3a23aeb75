"""Images to templates."""

import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, cast

import numpy as np

from palmcore.checks import check_collection, listed, progress_callback
from palmcore.errors import CaptureError, PalmcoreError
from palmcore.images import ImageSource, read_image, rereadable
from palmcore.matching.encoders import CURRENT, current_code
from palmcore.matching.template import MAGIC, Template
from palmcore.ops.matching import Quality, encode_crops
from palmcore.ops.runtime import attempt, get_threads, map_chunks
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
        return roi, _template_of(roi)
    except CaptureError as error:
        raise _about_file(error, image) from None


def _template_of(roi: Roi, encoded: tuple[bytes, Quality] | None = None) -> Template:
    return Template(current_code(roi, encoded), roi.geometry, CURRENT.name)


def _about_file(error: CaptureError, source: object) -> CaptureError:
    return error.about(os.fsdecode(source)) if isinstance(source, (str, os.PathLike)) else error


def encode_batch(
    images: "Iterable[Roi | ImageSource]",
    cropped: bool = False,
    *,
    finder: str = "auto",
    progress: Progress = no_progress,
) -> list[Template | PalmcoreError]:
    """Make the templates of many images, on all threads.

    Args:
        images: Any mix of what `encode` takes. A generator is read only a little ahead, and may
            reuse or close what it has yielded.
        cropped: Whether the images are already palm crops.
        finder: How to find the hands otherwise, as in `extract_roi`.
        progress: Called with a stage's name, the images done and the images in all.

    Returns:
        One entry for each image, in order: its template, or the error that `encode` would have
        raised for it. One bad image therefore does not stop the others.

    Raises:
        InputError: `images` is a single image, or an option is wrong.
    """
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
    items = map(snapshot, sources) if get_threads() > 1 and is_stream(sources) else sources
    return map_chunks(partial(_encode_chunk, crop), items)


def listed_sources(sources: Iterable[TemplateSource], name: str) -> list[TemplateSource]:
    check_collection(sources, name)
    return listed(map(snapshot, sources) if is_stream(sources) else sources, name)


def is_stream(items: object) -> bool:
    """Tell whether drawing the next item may refill, seek or close the last one."""
    return isinstance(items, Iterable) and not isinstance(items, (list, tuple, np.ndarray))


def snapshot(source: Any) -> Any:
    """Return a source that can be read later, or the refusal that reading it gives."""
    return attempt(_copied, source)


def _copied(source: Any) -> Any:
    if isinstance(source, Roi):
        return replace(source, image=np.array(source.image), mask=np.array(source.mask))
    if isinstance(source, (Template, PalmcoreError, str, os.PathLike, bytes)):
        return source
    if isinstance(source, (bytearray, memoryview)):
        return bytes(source)
    return rereadable(source) if hasattr(source, "read") else read_image(source).pixels.copy()


def _encode_chunk(crop: Cropper, sources: list[TemplateSource]) -> list[Template | PalmcoreError]:
    """Crop them all and then encode them all, so that threads seldom want the GIL together."""
    if len(sources) == 1:
        return [attempt(lambda source: as_template(source, crop), sources[0])]

    def prepare(source: Any) -> Template | Roi:
        return source if isinstance(source, Roi) else ready_template(source) or crop(source)

    def finish(roi: Roi) -> Template:
        return _template_of(roi, next(encoded, None))

    prepared = [attempt(prepare, source) for source in sources]
    batch = attempt(encode_crops, [(r.image, r.mask) for r in prepared if isinstance(r, Roi)])
    # If a caller's `Roi` is malformed, each is encoded alone, so that only that one is refused.
    encoded = iter([] if isinstance(batch, PalmcoreError) else batch)
    results = [attempt(finish, each) if isinstance(each, Roi) else each for each in prepared]
    return [
        _about_file(result, source) if isinstance(result, CaptureError) else result
        for result, source in zip(results, sources, strict=True)
    ]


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
