from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Pair = tuple[float, float]
_Bytes = NDArray[np.uint8]

def resize_to_grey(pixels: _Bytes, size: int) -> _Bytes: ...
def warp_to_grey(pixels: _Bytes, window: Sequence[_Pair], size: int) -> _Bytes: ...
def warp_to_warm(
    pixels: _Bytes, window: Sequence[_Pair], black_outside: bool, colours: NDArray[np.float32]
) -> None: ...
def warp_mask(region: _Bytes, window: Sequence[_Pair], size: int) -> NDArray[np.bool_]: ...
def find_skin(
    pixels: _Bytes,
    window: Sequence[_Pair],
    size: int,
    core: Sequence[_Pair],
    reach: Sequence[_Pair],
) -> _Bytes: ...
def locate_hand(
    pixels: _Bytes,
) -> tuple[_Bytes, _Pair, float, _Pair, _Pair, float, float, float] | None: ...
def may_show_outline(pixels: _Bytes) -> bool: ...
