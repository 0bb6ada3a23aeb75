from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Coder:
    def __init__(
        self,
        filters: NDArray[np.float64],
        rule: str,
        morphology: str,
        table: Sequence[int],
        weakest: int,
        /,
    ) -> None: ...
    @property
    def shape(self) -> tuple[int, int, int]: ...
    def encode(self, crops: NDArray[np.uint8]) -> NDArray[np.uint32]: ...

class Distance:
    def __init__(
        self, coder: Coder, measure: str, shift: int, weights: Sequence[float], /
    ) -> None: ...
    def compare(
        self, probes: NDArray[np.uint32], references: NDArray[np.uint32]
    ) -> NDArray[np.float32]: ...
