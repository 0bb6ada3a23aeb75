"""A short cut for small PNG, BMP and JPEG files that hold nothing but 8-bit pixels.

Pillow takes longer to parse the header of a palm crop than to decode it, and holds the GIL
meanwhile. Anything unusual or damaged is left to `decoding`, which explains what is wrong.
"""

import struct
import zlib
from contextlib import suppress

import numpy as np

from palmcore.images.pixels import Pixels

MOST_BYTES = 2**18
# The header of a larger picture costs nothing beside its pixels.
_MOST_PIXELS = 2**19

_PNG_HEADER = struct.Struct(">16xII5s4x")
_PNG_MODES = {b"\x08\0\0\0\0": "L", b"\x08\2\0\0\0": "RGB"}
_PNG_CHUNK = struct.Struct(">I4s")
_PNG_NOTES = (b"pHYs", b"gAMA", b"sRGB", b"cHRM", b"tIME", b"bKGD")
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"

_BMP_HEADER = struct.Struct("<10xIIii2xHI12xI4x")
_GREY_PALETTE = bytes(byte for level in range(256) for byte in (level, level, level, 0))

_JPEG_SEGMENT = struct.Struct(">HH")
_JPEG_FRAME = struct.Struct(">4xBHHB")
_JPEG_MODES = {(8, 1): "L", (8, 3): "RGB"}
_JPEG_TABLES = (0xFFE0, 0xFFDB, 0xFFC4, 0xFFDD, 0xFFFE)  # with the JFIF header and comments
_JPEG_BASELINE, _JPEG_SCAN = 0xFFC0, 0xFFDA


def plain_pixels(data: bytes, least_side: int | None) -> Pixels | None:
    """Return what `decoding.decode` would, or None if this is not such a file."""
    with suppress(struct.error, ValueError, OSError):
        if data.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") and data.endswith(_PNG_END):
            return _png(data)
        if data.startswith(b"BM"):
            return _bmp(data)
        if data.startswith(b"\xff\xd8") and data.endswith(b"\xff\xd9"):
            return _jpeg(data, least_side)
    return None


def _png(data: bytes) -> Pixels | None:
    width, height, layout = _PNG_HEADER.unpack_from(data)
    if layout not in _PNG_MODES or not _intact(data[12 : _PNG_HEADER.size]):
        return None
    position, pieces = _PNG_HEADER.size, []
    while position != len(data) - len(_PNG_END):
        size, kind = _PNG_CHUNK.unpack_from(data, position)
        end = position + _PNG_CHUNK.size + size
        if kind == b"IDAT":
            pieces.append(data[end - size : end])
        elif pieces or kind not in _PNG_NOTES or not _intact(data[position + 4 : end + 4]):
            return None
        position = end + 4
    mode = _PNG_MODES[layout]
    return _decoded(b"".join(pieces), mode, width, height, "zip", mode)


def _intact(chunk: bytes) -> bool:
    return zlib.crc32(chunk[:-4]) == int.from_bytes(chunk[-4:])


def _bmp(data: bytes) -> Pixels | None:
    start, header_size, width, height, bits, compression, colours = _BMP_HEADER.unpack_from(data)
    grey = bits == 8 and colours in (0, 256) and data.startswith(_GREY_PALETTE, _BMP_HEADER.size)
    if header_size != 40 or compression or not (grey or bits == 24) or min(width, height) < 1:
        return None
    if start != _BMP_HEADER.size + grey * len(_GREY_PALETTE):
        return None
    row_bytes = width * bits // 8
    stride = row_bytes + -row_bytes % 4
    rows = np.frombuffer(data, np.uint8, min(height * stride, MOST_BYTES + 1), start)
    upright = rows.reshape(height, stride)[::-1, :row_bytes]
    if grey:  # Unlike a copy, `tobytes` keeps the GIL, which is not worth handing over for this.
        return np.frombuffer(upright.tobytes(), np.uint8).reshape(height, width)
    return np.stack([upright[:, channel::3] for channel in (2, 1, 0)], axis=2)


def _jpeg(data: bytes, least_side: int | None) -> Pixels | None:
    position, frames = 2, []
    while (segment := _JPEG_SEGMENT.unpack_from(data, position))[0] != _JPEG_SCAN:
        if segment[0] == _JPEG_BASELINE:
            frames.append(_JPEG_FRAME.unpack_from(data, position))
        elif segment[0] not in _JPEG_TABLES:
            return None
        position += 2 + segment[1]
    [(bits, height, width, channels)] = frames
    reducible = least_side and min(width, height) >= 2 * least_side
    if reducible or not (mode := _JPEG_MODES.get((bits, channels))):
        return None
    pixels = _decoded(data, mode, width, height, "jpeg", mode, "")
    # The decoder leaves mid-grey where its data ran out.
    return None if pixels is None or set(pixels[-1, -1:].tobytes()) == {128} else pixels


def _decoded(data: bytes, mode: str, width: int, height: int, *decoder: str) -> Pixels | None:
    from PIL import Image

    if not 0 < width * height <= _MOST_PIXELS:
        return None
    image = Image.new(mode, (width, height), None)  # Filling it would hand the GIL over.
    image.frombytes(data, *decoder)
    shape = (height, width) if mode == "L" else (height, width, 3)
    return np.frombuffer(image.tobytes(), np.uint8).reshape(shape)
