"""A classic code as a method."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.codes import Code
from palmcore.evaluation.methods.interface import Features, Method


class ClassicCode(Method):
    symmetric = True

    def __init__(self, code: Code) -> None:
        self._code = code

    def encode(self, crops: NDArray[np.uint8]) -> Features:
        return self._code.encode_batch(crops)

    def score(self, probes: Features, references: Features) -> ArrayLike:
        return self._code.compare_all(probes, references)
