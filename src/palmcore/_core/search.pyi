import numpy as np
from numpy.typing import NDArray

SKETCH_BYTES: int
BLOCK_SKETCHES: int

def sketches(codes: tuple[bytes, ...]) -> NDArray[np.uint8]: ...
def slice(rows: NDArray[np.uint8], blocks: NDArray[np.uint8]) -> None: ...
def shortlist(
    probes: tuple[bytes, ...],
    rows: NDArray[np.uint8],
    blocks: NDArray[np.uint8],
    length: int,
    poses: int,
) -> tuple[NDArray[np.int64], NDArray[np.uint16]]: ...
