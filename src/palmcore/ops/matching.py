"""Palm codes: the encoder and the uncalibrated matcher."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palmcore._core import matching as core
from palmcore.checks import fits_in_memory, real_array
from palmcore.errors import InputError

# A code begins with its signs, which are all that signs-1 has.
CODE_BYTES, SIGN_BYTES = core.CODE_BYTES, core.SIGN_BYTES

_MaskedCrop = tuple[NDArray[np.uint8], NDArray[np.bool_]]


class Quality(NamedTuple):
    """What the quality gate judges."""

    usable: float
    """The share of the crop that shows skin texture."""
    white: float
    """The share without texture that is white."""
    black: float
    """The share without texture that is black."""
    flat: float
    """The share without texture that is neither."""
    coarse_to_fine: float
    """The size of coarse detail over fine: 1 for white noise, about 2.5 for skin."""
    fine_to_grain: float
    """The size of fine detail over single-pixel grain: 1 for white noise."""
    unevenness: float
    """How much the texture's strength varies over the crop: 0.1 for noise, more with creases."""
    steepness: float
    """How much of the change between pixels comes in a few steep steps: about 1 for skin."""
    repetition: float
    """The code's similarity to itself when shifted far: about 0.3 for a palm."""
    drift: float
    """Its mean similarity at those shifts. Lines that share a direction raise it."""
    smoothness: float
    """How far neighbouring cells repeat each other. Fine detail lowers it."""


class Alignment(NamedTuple):
    """How one code of a pair lies on the other. Cells are 2 pixels apart."""

    first_moves: bool
    places: NDArray[np.int32]
    """(64, 64, 2): the other code's cell (x, y) under each cell of the one that moves."""
    agreement: NDArray[np.int8]
    """(64, 64): from -7 to 7, and 0 where either cell is masked."""


class Evidence(NamedTuple):
    """What the proof weighs about a pair, as cpp/matching/evidence.hpp describes it."""

    measures: NDArray[np.float32]
    chart: NDArray[np.int16]
    """(32, 32, 32): the channels of each coarse cell of the code that moves."""
    log_odds: float
    """How much likelier the proof finds one palm than two."""


def encode_crop(crop: NDArray[np.uint8], mask: NDArray[np.bool_]) -> tuple[bytes, Quality]:
    """Return the code of a 128x128 crop, whatever its quality, and that quality."""
    code, measures = core.encode(*_checked_crop(crop, mask))
    return code, Quality._make(measures)


def encode_crops(crops: Iterable[_MaskedCrop]) -> list[tuple[bytes, Quality]]:
    """Do `encode_crop` for each crop and its mask, and give up the GIL only once."""
    encoded = core.encode_each([_checked_crop(*each) for each in crops])
    return [(code, Quality._make(measures)) for code, measures in encoded]


def _checked_crop(crop: NDArray[np.uint8], mask: NDArray[np.bool_]) -> _MaskedCrop:
    if not (isinstance(crop, np.ndarray) and isinstance(mask, np.ndarray) and mask.dtype == bool):
        crop, mask = real_array(crop, "a crop", 2), real_array(mask, "its mask", 2) != 0
    crop, mask = np.ascontiguousarray(crop), np.ascontiguousarray(mask)
    if crop.dtype != np.uint8 or not crop.shape == mask.shape == (128, 128):
        raise InputError(
            f"a crop must be 128x128 uint8 with a mask of that shape, "
            f"not {crop.shape} {crop.dtype} with a mask of {mask.shape}"
        )
    return crop, mask


def skin_of(code: bytes) -> NDArray[np.bool_]:
    """Return the pixels of its crop in which a new code has strokes."""
    levels = np.frombuffer(code, np.uint8, 32 * 32, SIGN_BYTES).reshape(32, 32)
    return (levels > 0).repeat(4, axis=0).repeat(4, axis=1)


def similarities(
    rows: Iterable[bytes], columns: Iterable[bytes], proven: bool = True
) -> NDArray[np.float32]:
    """Return the similarity of every pair of codes: about 0.35 for strangers, 2 for one palm.

    A pair that may owe its similarity to shared marks gets NaN, unless `proven` is false.
    """
    rows, columns = tuple(rows), tuple(columns)
    fits_in_memory(4 * len(rows) * len(columns), "the matrix of scores")
    return core.similarities(rows, columns, proven)


def evidence(first: bytes, second: bytes) -> Evidence:
    """Return the evidence by which a pair proves that it is one palm, for fitting that proof."""
    return Evidence(*core.evidence(first, second))


def alignment(first: bytes, second: bytes) -> Alignment:
    """Return the alignment behind the similarity of two codes."""
    return Alignment(*core.explain(first, second))


def mirrored(code: bytes) -> bytes:
    """Return the code of the crop flipped left to right."""
    return core.mirrored(code)
