"""Colour of more than 8 bits, of which Pillow keeps only the high byte.

That is all that matters unless a sensor's 10, 12 or 14 bits are stored in 16.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palmcore.errors import ImageError
from palmcore.images.tiff import is_planar, sample_bits

_CODESTREAM = b"\xff\x4f\xff\x51"  # of JPEG 2000; its first channel's depth is 42 bytes on
_HEADER_BYTES = 2**16


def narrowed_bits(image: Any) -> int:
    """Return how many bits of each sample Pillow will turn into 8. Ask before loading."""
    if image.mode not in ("L", "LA", "RGB", "RGBA", "CMYK") or not getattr(image, "tile", None):
        return 8
    if image.format == "TIFF":
        return sample_bits(image)
    if image.format == "JPEG2000":
        image.fp.seek(0)
        header = image.fp.read(_HEADER_BYTES).partition(_CODESTREAM)[2]
        return int.from_bytes(header[38:39]) % 128 + 1
    tile = image.tile[0]
    deep = tile.args[-1] == 65535 if image.format == "PPM" else "16" in f"{tile[0]} {tile.args}"
    return 16 if deep and image.format in ("PPM", "PNG", "SGI") else 8


def check_highlights(array: NDArray[Any], name: str) -> None:
    """Pillow rounds the white of a deep JPEG 2000 up to 256, which it stores as 0."""
    opaque = array.shape[2] % 2 == 0 and not array[..., -1].any()
    if np.mean((array[..., :-1] if opaque else array) == 0) > 1e-3:
        raise ImageError(
            f"{name} is a JPEG 2000 of over 8 bits, whose pure white cannot be told from black: "
            "save it as PNG"
        )


def is_dim(high_bytes: NDArray[Any]) -> bool:
    colours = np.atleast_3d(high_bytes)
    return bool(colours[..., : 1 if colours.shape[2] == 2 else 3].max() < 64)


def with_low_bytes(
    high_bytes: NDArray[Any], image: Any, name: str, load: Callable[[Any], NDArray[Any]]
) -> NDArray[Any]:
    """Load the image again, naming the other byte order, and join the two halves."""
    layouts = [tile.args if isinstance(tile.args, str) else tile.args[0] for tile in image.tile]
    if layouts == ["LA;16B"]:  # It has no other order, but its four bytes can be read as they lie.
        image.tile = [image.tile[0]._replace(args="RGBA")]
        return np.ascontiguousarray(load(image)).view(">u2")
    if (
        image.mode not in ("RGB", "RGBA")
        or not all(";16" in layout for layout in layouts)
        or (is_planar(image) and image.tile[0].codec_name == "libtiff")
    ):
        raise ImageError(
            f"{name} uses only the low bits of its 16, which cannot be read from this kind of "
            f"{image.format} file: save it as PNG"
        )
    image.tile = [_swapped(*pair) for pair in zip(image.tile, layouts, strict=True)]
    return np.asarray(high_bytes.astype(np.uint16) << 8 | load(image))


def deep_netpbm(image: Any) -> NDArray[Any] | None:
    """Read a binary PPM or PGM of over 8 bits, which Pillow would round in a Python loop."""
    if image.format != "PPM" or not image.tile:
        return None
    tile = image.tile[0]
    if tile.codec_name != "ppm" or (white := tile.args[-1]) < 256:
        return None
    shape = image.height, image.width, len(image.getbands())
    image.fp.seek(tile.offset)
    samples = np.ndarray(shape, ">u2", image.fp.read(2 * int(np.prod(shape))))
    return samples if white == 65535 else samples / np.float32(white)


def _swapped(tile: Any, layout: str) -> Any:
    little = layout[-1] == "L" or (layout[-1] == "N" and np.little_endian)
    layout = layout[:-1] + ("B" if little else "L")
    return tile._replace(args=layout if isinstance(tile.args, str) else (layout, *tile.args[1:]))
