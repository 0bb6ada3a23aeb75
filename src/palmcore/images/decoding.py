"""Image files to pixels, through Pillow."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from palmcore.checks import excerpt
from palmcore.errors import ImageError, PalmcoreError, TooLargeError
from palmcore.images import depth, jpeg, tiff
from palmcore.images.pixels import MAX_PIXELS, Pixels, check_size, inverted, to_pixels
from palmcore.images.strictness import strict_pillow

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
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def decode(
    file: IO[bytes], name: str, least_side: int | None, page: int | None = None
) -> tuple[Pixels, int]:
    """Return the pixels, and the factor by which a large JPEG was reduced."""
    with _refusing(name), strict_pillow():
        if _head(file).startswith(jpeg.SIGNATURE):
            photo = jpeg.load_jpeg(file, name, least_side)
            return to_pixels(_upright_array(photo), name), photo.reduction
        image = _open(file, name, page)
        check_size(image.width, image.height, name)
        if (array := depth.deep_netpbm(image)) is None:
            bits = depth.narrowed_bits(image)
            array = _upright_array(image)
            if bits == 16 and depth.is_dim(array):
                array = depth.with_low_bytes(array, _open(file, name, page), name, _upright_array)
            elif bits > 8 and image.format == "JPEG2000":
                depth.check_highlights(array, name)
        return to_pixels(inverted(array, name) if tiff.is_negative(image) else array, name), 1


def stored_size(file: IO[bytes], name: str) -> tuple[int, int]:
    with _refusing(name):
        return _open(file, name).size


def pil_pixels(image: Any, name: str) -> Pixels:
    check_size(image.width, image.height, name)
    with _refusing(name), strict_pillow():
        if _is_unread(image):
            return decode(image.fp, name, None, image.tell())[0]
        if tiff.is_scrambled(image):
            return decode(io.BytesIO(image.map), name, None, image.tell())[0]
        array = _upright_array(image)
        return to_pixels(inverted(array, name) if tiff.is_negative(image) else array, name)


def _is_unread(image: Any) -> bool:
    """Tell whether the image is still only its file, of a format that needs care in reading."""
    if not getattr(image, "tile", None) or image.fp is None:
        return False
    if image.format in ("JPEG", "MPO"):
        return image.tell() == 0 and not image.decoderconfig  # `draft` sets that.
    return image.format == "TIFF" or (
        image.format in ("PNG", "PPM", "JPEG2000") and not image.tell()
    )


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
        raise ImageError(f"{name} is truncated or damaged: {excerpt(str(error))}") from error


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(12)
    file.seek(0)
    return head


def _open(file: IO[bytes], name: str, page: int | None = None) -> Image.Image:
    if not (head := _head(file)):
        raise ImageError(f"{name} is empty")
    if head.startswith(jpeg.SIGNATURE):
        return jpeg.Jpeg(file)
    if head.startswith(tiff.SIGNATURES):
        return tiff.open_tiff(file, name, page)
    if head[4:8] == b"ftyp" and head[8:] in _HEIF_BRANDS:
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
    try:
        turn = _UPRIGHT.get(image.getexif().get(_EXIF_ORIENTATION, 1))
    except Exception:  # Whatever is wrong with the EXIF, the pixels are intact.
        turn = None
    if image.mode not in _ARRAY_MODES:
        colour = "RGBA" if image.has_transparency_data else "RGB"
        image = image.convert("LA" if image.mode == "La" else colour)
    return np.asarray(image if turn is None else image.transpose(turn))
