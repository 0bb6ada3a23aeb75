from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_ANGLES: int
MAX_RADIUS: int

class OrientationBank:
    def __init__(
        self, alpha: float, beta: float, radius: int, angles: int, zero_mean: bool, dark: bool, /
    ) -> None: ...
    def map(self, images: NDArray[Any]) -> NDArray[np.uint8]: ...
