"""Which arrays the dense kernels read in place, and the type that they compute in."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore._core import dense
from palmcore.checks import real_array
from palmcore.errors import InputError

if TYPE_CHECKING:
    from palmcore._core.dense import Precision

Array: TypeAlias = NDArray[Any]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def readable(values: ArrayLike, name: str, *ndims: int) -> Array:
    """Return uint8, float32 and float64 arrays as they are, and convert other real types."""
    array = real_array(values, name, *ndims)
    if array.dtype.char in "Bfd":
        return array
    return array.astype(FLOAT32 if array.itemsize <= 2 else FLOAT64)


def feature_rows(values: ArrayLike, name: str, features: int | None = None) -> Array:
    rows = readable(values, name, 2)
    if features is not None and rows.shape[1] != features:
        raise InputError(f"{name} must have {features} features, but its shape is {rows.shape}")
    if rows.shape[1] == 0:
        raise InputError(f"{name} has no features: its shape is {rows.shape}")
    return rows


def reference_rows(values: ArrayLike, name: str) -> Array:
    rows = feature_rows(values, name)
    if len(rows) == 0:
        raise InputError(f"{name} has no rows")
    return rows


def float_type(first: Array, second: Array | None = None) -> np.dtype[Any]:
    """Return float64 if either array has it, and otherwise float32."""
    double = first.itemsize == 8 or (second is not None and second.itemsize == 8)
    return FLOAT64 if double else FLOAT32


def core_for(dtype: np.dtype[Any]) -> "Precision":
    return dense.float64 if dtype.itemsize == 8 else dense.float32


def require_finite(**arrays: Array) -> None:
    for name, array in arrays.items():
        if array.size and not np.isfinite([array.min(), array.max()]).all():
            place = list(map(int, np.unravel_index(np.isfinite(array).argmin(), array.shape)))
            raise InputError(f"{name} contains NaN or infinity, first at {place}") from None


def not_finite(dtype: np.dtype[Any], **arrays: Array) -> InputError:
    """Explain a result that was not finite. The kernels spot one for free; scans would cost."""
    require_finite(**arrays)
    return InputError(f"the result overflows {dtype}: scale the values of {', '.join(arrays)}")
