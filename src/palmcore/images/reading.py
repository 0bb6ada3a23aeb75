"""One entry for paths, bytes, open files, arrays and PIL images."""

import io
import os
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from palmcore.errors import ImageError, InputTypeError, NotFoundError, PalmcoreError
from palmcore.images.pixels import Pixels, to_pixels

if TYPE_CHECKING:
    from PIL.Image import Image

ImageSource: TypeAlias = Union[
    str, os.PathLike[str], bytes, bytearray, memoryview, IO[bytes], NDArray[Any], "Image"
]


class Picture(NamedTuple):
    """Upright pixels, each of which spans `reduction` pixels of the source."""

    pixels: Pixels
    reduction: int = 1


def read_image(source: ImageSource, least_side: int | None = None) -> Picture:
    """Read any source. A JPEG may be reduced, as long as both sides keep `least_side` pixels."""
    if isinstance(source, np.ndarray):
        return Picture(to_pixels(np.asarray(source), "the image array"))

    from PIL.Image import Image

    from palmcore.images.decoding import decode, pil_pixels

    source = rereadable(source)
    if isinstance(source, (str, os.PathLike)):
        name = os.fsdecode(source)
        with _open_file(name) as file:
            return Picture(*decode(file, name, least_side))
    if isinstance(source, (bytes, bytearray, memoryview)):
        return Picture(*decode(io.BytesIO(source), "the image data", least_side))
    if isinstance(source, Image):
        return Picture(pil_pixels(source, str(getattr(source, "filename", "") or "the image")))
    if hasattr(source, "__array__"):
        return read_image(np.asarray(source))
    raise InputTypeError(
        f"an image is a path, bytes, a binary file, an array or a PIL image, "
        f"not {type(source).__name__}"
    )


def rereadable(source: ImageSource) -> ImageSource:
    """Replace an open file, which can be read only once, by its bytes."""
    if not hasattr(source, "read"):
        return source
    if isinstance(source, io.TextIOBase):
        raise InputTypeError("an image file must be opened in binary mode")
    content: bytes = source.read()
    return content


def _open_file(name: str) -> IO[bytes]:
    try:
        file = Path(name).open("rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from None
    if file.seekable():
        return file
    with file:
        return io.BytesIO(file.read())


def _unreadable(name: str, error: Exception) -> PalmcoreError:
    if isinstance(error, FileNotFoundError):
        return NotFoundError(f"{name} does not exist")
    return ImageError(f"{name} cannot be read: {getattr(error, 'strerror', error)}")
