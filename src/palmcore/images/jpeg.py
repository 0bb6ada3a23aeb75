"""Telling a JPEG that lacks only its end marker from one that lacks pixels."""

import io
import math
import re
import warnings
from contextlib import suppress
from typing import IO, Any

from PIL import Image, JpegImagePlugin

from palmcore.errors import ImageError
from palmcore.images.pixels import check_size

SIGNATURE = b"\xff\xd8\xff"
_END, _SCAN = b"\xff\xd9", b"\xff\xda"
_FRAMES = (0xC0, 0xC1, 0xC2)
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # bar stuffed bytes, restarts and padding
# What a decoder shows where its data ran out: mid-grey, which CMYK stores inverted.
_BLANK = (128, (128, 128, 128), (127, 127, 127, 127))


class Jpeg(JpegImagePlugin.JpegImageFile):
    """Opened directly, because Image.open warns of a bomb in a 108-megapixel phone photo."""

    reduction = 1

    def _open(self) -> None:
        if _stated_pixels(self.fp) <= (Image.MAX_IMAGE_PIXELS or math.inf):
            return super()._open()
        # Since Pillow 13.1 the header warns too. Filters are shared, so they change only for this.
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return super()._open()

    def _read_dpi_from_exif(self) -> None:
        """Skip a figure that is never used, and whose parsing fails on damaged EXIF."""

    def load_reduced(self, least_side: int | None) -> "Jpeg":
        width = self.width
        if least_side and (drafted := self.draft(None, (least_side, least_side))):
            self.reduction = round(width / drafted[1][2])
        self.load()
        return self


def _stated_pixels(file: Any) -> int:
    """Return the frame's width times its height, or 0 if the header is out of the ordinary."""
    start = file.tell()
    file.seek(start + 2)
    while len(segment := file.read(9)) == 9 and segment[0] == 0xFF and segment[1] not in _FRAMES:
        file.seek(int.from_bytes(segment[2:4]) - 7, io.SEEK_CUR)
    file.seek(start)
    is_frame = len(segment) == 9 and segment[0] == 0xFF
    return int.from_bytes(segment[5:7]) * int.from_bytes(segment[7:9]) if is_frame else 0


def load_jpeg(file: IO[bytes], name: str, least_side: int | None) -> Jpeg:
    """Decode a JPEG that holds all its pixels, whatever follows them."""
    image = Jpeg(file)
    check_size(image.width, image.height, name)
    with suppress(OSError):
        if image.load_reduced(least_side).getpixel((-1, -1)) not in _BLANK:
            return image
    file.seek(0)
    if body := _without_ending(file.read(), image):
        # The decoder reads on into the filler only if pixels are missing, and then the two differ.
        first, second = (
            Jpeg(io.BytesIO(body + _filler(byte) + _END)).load_reduced(least_side)
            for byte in (b"\x00", b"\xaa")
        )
        if first.tobytes() == second.tobytes():
            return first
    raise ImageError(f"{name} is truncated or damaged: some of its pixels are missing")


def _without_ending(data: bytes, image: Jpeg) -> bytes | None:
    """Return the data up to the end of the last scan, or None if whole scans are missing."""
    # A progressive file sends each channel's 64 coefficients in several scans.
    coefficients = 64 * len(image.getbands())
    position = 2
    while marker := _MARKER.search(data, position):
        if coefficients <= 0 or marker[0] == _END:
            return data[: marker.start()]
        start = marker.end()
        position = start + int.from_bytes(data[start : start + 2])
        if marker[0] == _SCAN and position <= len(data):
            channels, (first, last, bits_to_come) = data[start + 2], data[position - 3 : position]
            if not image.info.get("progressive"):
                coefficients -= 64 * channels
            elif bits_to_come & 15 == 0:
                coefficients -= (last - first + 1) * channels
    return data if coefficients <= 0 else None


def _filler(byte: bytes) -> bytes:
    """Return false data, with each restart marker that the decoder might be waiting for."""
    return b"".join(byte * 64 + bytes([0xFF, 0xD0 + number % 8]) for number in range(9))
