"""One entry for paths, bytes, open files, arrays and PIL images."""

import io
import os
import re
from inspect import iscoroutinefunction
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from palmcore.checks import any_array, excerpt, path_text, whole_number
from palmcore.errors import ImageError, InputTypeError, NotFoundError, PalmcoreError
from palmcore.images.pixels import Pixels, to_pixels

if TYPE_CHECKING:
    from PIL.Image import Image

ImageSource: TypeAlias = Union[
    str, os.PathLike[str], bytes, bytearray, memoryview, IO[bytes], NDArray[Any], "Image"
]

_DATA_URI = re.compile(r"\s*data:(\w+/[\w.+*-]+)?(;[^,;]*)*?(?P<base64>; ?base64)?,", re.IGNORECASE)


class Picture(NamedTuple):
    """Upright pixels, each of which spans `reduction` pixels of the source."""

    pixels: Pixels
    reduction: int = 1


def read_image(source: ImageSource, least_side: int | None = None) -> Picture:
    """Read any source as upright 8-bit pixels.

    Args:
        source: A path, bytes, a data URI, a binary file, an array or a PIL image.
        least_side: A JPEG may be reduced, as long as both sides keep this many pixels.

    Returns:
        The pixels, and the factor by which they were reduced.

    Raises:
        NotFoundError: The path does not exist.
        ImageError: The source is damaged or is not an image.
        TooLargeError: It has over 120 megapixels.
    """
    if least_side is not None:
        least_side = whole_number(least_side, "least_side", 0)
    if isinstance(source, np.ndarray):
        return Picture(to_pixels(np.asarray(source), "the image array"))

    from PIL.Image import Image

    from palmcore.images.decoding import decode, pil_pixels

    source = rereadable(source)
    if isinstance(source, (str, os.PathLike)):
        with _open_file(source) as file:
            return Picture(*decode(file, _name(source), least_side))
    if isinstance(source, (bytes, bytearray, memoryview)):
        return Picture(*decode(io.BytesIO(bytes(source)), "the image data", least_side))
    if isinstance(source, Image):
        return Picture(pil_pixels(source, _name(getattr(source, "filename", "") or "the image")))
    if hasattr(source, "__array__"):
        return read_image(any_array(source, "the image"))
    kind = type(source).__name__
    hint = ": give it to a gallery, or use its `templates`" if kind == "Capture" else ""
    raise InputTypeError(
        f"an image is a path, bytes, a binary file, an array or a PIL image, not {kind}{hint}"
    )


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """Return the two sides of an image file, from its header alone."""
    from palmcore.images.decoding import stored_size

    with _open_file(path) as file:
        return stored_size(file, _name(path))


def rereadable(source: ImageSource) -> ImageSource:
    """Replace an open file or a data URI by the image's bytes, which can be read many times."""
    if hasattr(source, "read"):
        source = _whole_file(source)
    if isinstance(source, (str, bytes)):
        start = source[:256] if isinstance(source, str) else source[:256].decode("latin-1")
        if header := _DATA_URI.match(start):
            return _uri_content(source[header.end() :], encoded=bool(header["base64"]))
    return source


def _whole_file(file: Any) -> bytes:
    """Read from the start, wherever an earlier reader stopped, and leave the file as it was."""
    file = getattr(file, "file", file) if iscoroutinefunction(file.read) else file  # Starlette's
    if isinstance(file, io.TextIOBase):
        raise InputTypeError("an image file must be opened in binary mode")
    try:
        position = file.tell()
        file.seek(0)
    except (AttributeError, OSError, ValueError):
        position = None
    try:
        content = file.read()
        if position is not None:
            file.seek(position)
    except (OSError, ValueError, TypeError) as error:
        raise ImageError(f"the image file cannot be read: {excerpt(str(error))}") from None
    if not isinstance(content, (bytes, bytearray, memoryview)):
        raise InputTypeError(f"reading an image file must give bytes, not {type(content).__name__}")
    if not content and position is None:
        raise ImageError("the image stream is empty, or was read before and cannot be rewound")
    return bytes(content)


def _uri_content(payload: str | bytes, encoded: bool) -> bytes:
    from base64 import urlsafe_b64decode
    from urllib.parse import unquote_to_bytes

    try:
        content = unquote_to_bytes(payload)
        return urlsafe_b64decode(content + b"==") if encoded else content
    except ValueError:
        raise ImageError("the data URI is truncated or damaged: it is not valid base64") from None


def _name(path: str | os.PathLike[str]) -> str:
    return excerpt(os.fsdecode(path))


def _open_file(path: str | os.PathLike[str]) -> IO[bytes]:
    name = path_text(path, "an image file")
    try:
        file = Path(name).open("rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        raise _unreadable(excerpt(name), error) from None
    if file.seekable():
        return file
    with file:
        return io.BytesIO(file.read())


def _unreadable(name: str, error: Exception) -> PalmcoreError:
    if isinstance(error, FileNotFoundError):
        return NotFoundError(f"{name} does not exist")
    return ImageError(f"{name} cannot be read: {getattr(error, 'strerror', error)}")
