"""A small picture, and writers for the kinds of file that Pillow cannot save."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

from palmcore.datasets import synthetic_hand
from palmcore.images import read_image

COLOUR = synthetic_hand(0, size=(203, 151), colour=True)
GREY = COLOUR[..., 1].copy()


def saved(image, form, **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        buffer, form, **options
    )
    return buffer.getvalue()


def png(width, height, depth, colour_type, rows=b""):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def error_of(source, expected):
    pixels = read_image(source).pixels
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous
    return np.abs(np.atleast_3d(pixels).astype(int) - np.atleast_3d(expected)).mean()


def tiff(array, order="<", *, planar=False, deflate=False, tags=()):
    """Write one strip for each plane. `tags` adds to or replaces the usual ones."""
    array = np.atleast_3d(array).astype(array.dtype.newbyteorder(order))
    height, width, channels = array.shape
    strips = [plane.tobytes() for plane in (np.moveaxis(array, 2, 0) if planar else [array])]
    strips = [zlib.compress(strip) if deflate else strip for strip in strips]
    sizes = [len(strip) for strip in strips]
    fields = {
        256: [width], 257: [height], 258: [8 * array.itemsize] * channels,
        259: [8 if deflate else 1], 262: [2 if channels > 2 else 1],
        273: np.cumsum([8, *sizes[:-1]]).tolist(), 277: [channels], 278: [height], 279: sizes,
        284: [1 + planar], 339: [3 if array.dtype.kind == "f" else 1] * channels,
    } | dict(tags)  # fmt: skip
    body, entries = b"".join(strips), b""
    for tag, values in sorted(fields.items()):
        packed = struct.pack(f"{order}{len(values)}I", *values)
        if len(values) > 1:
            packed, body = struct.pack(f"{order}I", 8 + len(body)), body + packed
        entries += struct.pack(f"{order}HHI", tag, 4, len(values)) + packed
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return header + body + struct.pack(f"{order}H", len(fields)) + entries + bytes(4)


def deepened(image, bits):
    return np.rint(image * ((2**bits - 1) / 255)).astype(np.uint16)
