"""Image files to pixels, through Pillow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, JpegImagePlugin, UnidentifiedImageError

from palmcore.errors import ImageError, PalmcoreError, TooLargeError
from palmcore.images.pixels import MAX_PIXELS, Pixels, check_size, to_pixels

_EXIF_ORIENTATION = 0x0112
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ARRAY_MODES = {"L", "LA", "RGB", "RGBA", "F", "I", "I;16", "I;16L", "I;16B", "I;16N"}


def decode(file: IO[bytes], name: str, least_side: int | None) -> tuple[Pixels, int]:
    """Return the pixels, and the factor by which a large JPEG was reduced."""
    with _refusing(name):
        image = _open(file, name)
        check_size(image.width, image.height, name)
        reduction, width = 1, image.width
        if least_side and (drafted := image.draft(None, (least_side, least_side))):
            reduction = round(width / drafted[1][2])
        deep_colour = image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[:1])
        array = _upright_array(image)
        if deep_colour and array[..., :3].max() < 64:
            array = array.astype(np.uint16) << 8 | _low_bytes(_open(file, name))
    return to_pixels(array, name), reduction


def pil_pixels(image: Image.Image, name: str) -> Pixels:
    check_size(image.width, image.height, name)
    with _refusing(name):
        return to_pixels(_upright_array(image), name)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (PalmcoreError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise TooLargeError(
            f"{name} is past the limit of {MAX_PIXELS // 10**6} megapixels"
        ) from None
    except UnidentifiedImageError:
        raise ImageError(f"{name} is not an image, or its header is damaged") from None
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise ImageError(f"{name} is truncated or damaged: {error}") from error


def _open(file: IO[bytes], name: str) -> Any:
    file.seek(0)
    head = file.read(12)
    file.seek(0)
    if not head:
        raise ImageError(f"{name} is empty")
    if head.startswith(b"\xff\xd8\xff"):
        # Image.open would warn of a decompression bomb on a 108-megapixel phone photo.
        return JpegImagePlugin.JpegImageFile(file)
    if head[4:] in (b"ftypheic", b"ftypheix", b"ftypmif1"):
        _register_heif(name)
    image = Image.open(file)
    if image.format == "EPS":  # Pillow would hand it to Ghostscript, which runs it as a program.
        raise ImageError(f"{name} is PostScript, not a photo")
    return image


def _register_heif(name: str) -> None:
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise ImageError(f"{name} is a HEIF photo: install palmcore[heif] to read it") from None
    register_heif_opener()


def _upright_array(image: Image.Image) -> NDArray[Any]:
    image.load()  # First, because loading a TIFF applies its orientation and drops the tag.
    turn = _UPRIGHT.get(image.getexif().get(_EXIF_ORIENTATION, 1))
    if image.mode not in _ARRAY_MODES:
        colour = "RGBA" if image.has_transparency_data else "RGB"
        image = image.convert("LA" if image.mode == "La" else colour)
    return np.asarray(image if turn is None else image.transpose(turn))


def _low_bytes(image: Any) -> NDArray[Any]:
    """Pillow keeps the high byte of 16-bit colour. Naming the other byte order gives the low."""

    def swapped(layout: str) -> str:
        little = layout[-1] == "L" or (layout[-1] == "N" and np.little_endian)
        return layout[:-1] + ("B" if little else "L")

    image.tile = [
        tile._replace(
            args=swapped(tile.args)
            if isinstance(tile.args, str)
            else (swapped(tile.args[0]), *tile.args[1:])
        )
        for tile in image.tile
    ]
    return _upright_array(image)
