"""Arrays of any depth and layout to 8-bit grey or colour pixels."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from palmcore.errors import ImageError, InputTypeError, TooLargeError

# C-contiguous, (height, width) or (height, width, 3). Nothing depends on RGB against BGR.
Pixels: TypeAlias = NDArray[np.uint8]

MAX_PIXELS = 120_000_000
# Resampling and added noise push floats a little past their nominal range.
_OVERSHOOT = 0.5


def check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise ImageError(f"{name} is empty: it has {width}x{height} pixels")
    if width * height > MAX_PIXELS:
        raise TooLargeError(
            f"{name} has {width}x{height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels"
        )


def to_pixels(array: NDArray[Any], name: str) -> Pixels:
    if array.dtype.kind not in "buif":
        raise InputTypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim == 3 and array.shape[0] in (1, 3, 4) and array.shape[2] > 4:
        array = np.moveaxis(array, 0, 2)
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise ImageError(
            f"{name} has shape {array.shape}, not (height, width) or (height, width, 1 to 4)"
        )
    check_size(array.shape[1], array.shape[0], name)
    if array.ndim == 2:
        return _to_8_bits(array, name)
    channels = array.shape[2]
    pixels = _to_8_bits(array[..., 0] if channels < 3 else array[..., :3], name)
    return pixels if channels % 2 else _over_black(pixels, array[..., -1], name)


def inverted(negative: NDArray[Any], name: str) -> NDArray[Any]:
    """Return the picture of an array in which zero is white."""
    return np.asarray(_white(_finite_range(negative, name)[1]) - negative)


def _to_8_bits(array: NDArray[Any], name: str) -> Pixels:
    if array.dtype == np.uint8:
        return _contiguous(array)
    low, high = _finite_range(array, name)
    if array.dtype.kind != "f" and high > 1 and low >= 0:
        return _contiguous((array >> (_bit_depth(high) - 8)).astype(np.uint8))
    white = _white(high / (1 + _OVERSHOOT))
    if low < -_OVERSHOOT * white or low < -high:
        raise ImageError(f"{name} has pixels from {low:g} to {high:g}; black must be 0")
    scaled = array * np.float32(255 / white) if white < 2**64 else array * (255 / white)
    return _contiguous(np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8))


def _finite_range(array: NDArray[Any], name: str) -> tuple[float, float]:
    low, high = float(array.min()), float(array.max())
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ImageError(f"{name} has NaN or infinite pixels")
    return low, high


def _white(brightest: float) -> int:
    return 1 if brightest <= 1 else int(2 ** _bit_depth(brightest)) - 1


def _bit_depth(brightest: float) -> int:
    """Sensors store 10, 12 or 14 bits in 16, and no header says which."""
    bits = int(brightest).bit_length()
    return max(8, bits + bits % 2)


def _contiguous(pixels: Pixels) -> Pixels:
    if pixels.flags.c_contiguous:
        return pixels
    if pixels.ndim == 2:
        return np.ascontiguousarray(pixels)
    if pixels[..., ::-1].flags.c_contiguous:
        return pixels[..., ::-1]
    # NumPy copies whole planes several times faster than runs of three bytes.
    packed = np.empty(pixels.shape, np.uint8)
    for channel in range(3):
        packed[..., channel] = pixels[..., channel]
    return packed


def _over_black(pixels: Pixels, alpha: NDArray[Any], name: str) -> Pixels:
    """Hide what is transparent. A constant fourth channel is only padding."""
    low, high = _finite_range(alpha, name)
    if low == high or high <= 0:
        return pixels
    opacity = (alpha.clip(0) / high).astype(np.float32)
    shown: NDArray[np.float32] = pixels * (opacity if pixels.ndim == 2 else opacity[..., None])
    np.rint(shown, out=shown)
    return shown.astype(np.uint8, order="C")
