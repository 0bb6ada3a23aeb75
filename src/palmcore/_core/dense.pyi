from typing import Any, TypeAlias, type_check_only

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Nearest: TypeAlias = tuple[NDArray[np.int64], _Array]

MAX_EIGEN_SIZE: int

class Kernel:
    def __init__(
        self, kind: int, gamma: float, coef0: float, degree: int, shift: float, /
    ) -> None: ...

@type_check_only
class Index:
    def search(self, probes: _Array, count: int) -> _Nearest: ...

# A submodule that computes in one type. A result that is not finite raises FloatingPointError.
@type_check_only
class Precision:
    def inner_products(
        self,
        a: _Array,
        a_offset: _Array | None,
        a_turned: bool,
        b: _Array,
        b_offset: _Array | None,
        b_turned: bool,
    ) -> _Array: ...
    def separable_transform(
        self, images: _Array, left: _Array, right: _Array, standardize: bool, magnitudes: int
    ) -> _Array: ...
    def training_kernel(
        self, rows: _Array, origin: _Array | None, turned: bool, kernel: Kernel, center: bool
    ) -> tuple[_Array, NDArray[np.float64]]: ...
    def test_kernel(
        self,
        rows: _Array,
        training: _Array,
        origin: _Array | None,
        kernel: Kernel,
        training_means: NDArray[np.float64] | None,
    ) -> _Array: ...
    def WedIndex(self, means: _Array, scale: _Array) -> Index: ...
    def wed_nearest(self, probes: _Array, means: _Array, scale: _Array, count: int) -> _Nearest: ...
    def wed_distances(
        self, probes: _Array, means: _Array, scale: _Array, direct: bool
    ) -> _Array: ...
    def largest_eigenpairs(
        self, routines: object, matrix: _Array, count: int
    ) -> tuple[_Array, _Array]: ...

float32: Precision
float64: Precision

def force_folding(on: bool | None) -> None: ...
def column_moments(matrix: _Array) -> NDArray[np.float64]: ...
def suits_byte_gram(rows: _Array) -> bool: ...
def byte_gram(rows: NDArray[np.uint8], origin: NDArray[np.float32]) -> NDArray[np.float32]: ...
