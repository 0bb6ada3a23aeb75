from typing import Any

import numpy as np
from numpy.typing import NDArray

CONVERGED: int
INFEASIBLE: int

def solve(
    atoms: NDArray[Any], signals: NDArray[Any], constrained: bool, level: float, tolerance: float
) -> tuple[NDArray[Any], NDArray[np.float64], NDArray[np.float64], NDArray[np.uint8]]: ...
