"""The two kernels of the classic codes: crops to planes of bits, and their shifted distance."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palmcore._core import codes as core
from palmcore.checks import fits_in_memory, whole_number

Words = NDArray[np.uint32]

_MOST_LANES = 128


class Description(NamedTuple):
    """All that the kernels need. cpp/codes/coder.hpp and distance.hpp define the named parts."""

    filters: Callable[[], NDArray[np.float64]]
    rule: str = "signs"
    measure: str = "hamming"
    weights: tuple[float, ...] = (1,)
    bits: Callable[[int, int, int], int] | None = None
    """For "ranks": a cell's bits, from its first and second filter and the side of the first."""
    weakest: int = 0
    morphology: str = "none"
    shift: int = 3


class CodeKernels:
    """One description's kernels. A code is a row of words."""

    def __init__(self, description: Description, shift: Any) -> None:
        self._coder = _coder(description)
        self.side, self._phases, self._planes = self._coder.shape
        self.words = self.side * self._phases * self._planes
        self.shift = whole_number(shift, "shift", 0, self.side // 4)
        measure, weights = description.measure, description.weights
        self._distance = core.Distance(self._coder, measure, self.shift, weights)

    def encode(self, crops: NDArray[np.uint8]) -> Words:
        fits_in_memory(4 * self.words * len(crops), "holding the codes")
        return self._coder.encode(crops)

    def compare(self, probes: Words, references: Words) -> NDArray[np.float32]:
        fits_in_memory(4 * len(probes) * len(references), "the matrix of scores")
        if len(references) < min(len(probes), _MOST_LANES):
            # The kernel takes a vector of references at a time, and every distance is symmetric.
            return np.ascontiguousarray(self._distance.compare(references, probes).T)
        return self._distance.compare(probes, references)

    def unpack(self, code: Words) -> NDArray[np.bool_]:
        words = code.reshape(self.side, 1, self._phases, self._planes).transpose(3, 0, 1, 2)
        bits = words >> np.arange(32, dtype=np.uint32)[:, None] & 1
        return bits.astype(np.bool_).reshape(self._planes, self.side, self.side)


@cache
def _coder(description: Description) -> core.Coder:
    filters, bits = description.filters(), description.bits
    ranks = product(range(len(filters)), range(len(filters)), range(2))
    table = [bits(*each) for each in ranks] if bits else []
    return core.Coder(filters, description.rule, description.morphology, table, description.weakest)
