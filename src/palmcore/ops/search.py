"""Sketches of palm codes, and the scan that shortlists them."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore._core import search as core
from palmcore.checks import fits_in_memory, real_array, whole_number
from palmcore.errors import InputError

SKETCH_BYTES = core.SKETCH_BYTES
BLOCK_SKETCHES = core.BLOCK_SKETCHES
CACHE_LINE = 64


class Poses(IntEnum):
    """The poses in which a probe is tried."""

    USUAL = 0
    """Upright, and within about 16 pixels of its place."""
    UNUSUAL = 1
    """Turned, scaled or shifted further."""
    ONE_WAY = 2
    """Half of the unusual ones, which is enough if each of two palms looks for the other."""


def sketches(codes: Iterable[bytes]) -> NDArray[np.uint8]:
    """Return the sketch of each `Template.code`, as a row of 128 bytes."""
    return core.sketches(tuple(codes))


class SketchIndex:
    """Sketches laid out for searching, at 256 bytes each. Room costs no memory until it is used."""

    def __init__(self, capacity: int) -> None:
        self.capacity = _whole_blocks(whole_number(capacity, "capacity", 0))
        self.count = 0
        fits_in_memory(self.capacity * SKETCH_BYTES, "the sketches")
        self._rows, self._blocks = _aligned_rows(self.capacity), _aligned_rows(self.capacity)

    @classmethod
    def of(cls, codes: Iterable[bytes]) -> "SketchIndex":
        rows = sketches(codes)
        index = cls(len(rows))
        index.put(0, rows)
        return index

    def put(self, start: int, rows: ArrayLike) -> None:
        """Replace or append sketches, from the index `start` on."""
        rows = real_array(rows, "rows", 2)
        if rows.dtype != np.uint8 or rows.shape[1] != SKETCH_BYTES:
            raise InputError(
                f"sketches are rows of {SKETCH_BYTES} uint8, not {rows.dtype} {rows.shape}"
            )
        start = whole_number(start, "start", 0, min(self.count, self.capacity - len(rows)))
        end = start + len(rows)
        self._rows[start:end] = rows
        self.count = max(self.count, end)
        first = start - start % BLOCK_SKETCHES
        core.slice(self._rows[first : min(_whole_blocks(end), self.count)], self._blocks[first:])

    def truncate(self, count: int) -> None:
        """Keep at most the first `count` sketches."""
        self.count = min(self.count, whole_number(count, "count", 0))

    def shortlist(
        self, probes: Iterable[bytes], length: int, poses: Poses = Poses.USUAL
    ) -> tuple[NDArray[np.int64], NDArray[np.uint16]]:
        """Find the `length` sketches most like each probe's code.

        Returns the indices, best first, and their votes, which are at most 252. A stranger gets
        about 150 in the usual poses and 100 in the others. Ties go to the lower index.
        """
        codes, length = tuple(probes), min(whole_number(length, "length"), self.count)
        fits_in_memory(10 * len(codes) * length, "the shortlists")
        return core.shortlist(codes, self._rows[: self.count], self._blocks, length, poses)


def _whole_blocks(count: int) -> int:
    return count + -count % BLOCK_SKETCHES


def _aligned_rows(count: int) -> NDArray[np.uint8]:
    # The scan's loads take twice as long across cache lines.
    memory = np.empty(count * SKETCH_BYTES + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + count * SKETCH_BYTES].reshape(count, SKETCH_BYTES)
