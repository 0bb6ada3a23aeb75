"""Palm labels as arrays and as numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import any_array
from palmcore.errors import InputError

Indices = NDArray[np.intp]


def label_array(labels: ArrayLike, name: str, count: int | None = None) -> NDArray[Any]:
    if (array := any_array(labels, name)).dtype == object:
        array = any_array(array.tolist(), name)
    if array.ndim != 1 or not array.size or count not in (None, len(array)):
        wanted = "one value for each image" if count is None else f"{count:,} values"
        raise InputError(f"{name} must hold {wanted}, but its shape is {array.shape}")
    if array.dtype.kind in "OVc" or (array.dtype.kind == "f" and np.isnan(array).any()):
        raise InputError(f"{name} must hold numbers or text, with none missing")
    return array


def palm_codes(labels: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Return the palms in order of appearance, and each label's place among them."""
    _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
    return labels[np.sort(firsts)], np.argsort(np.argsort(firsts))[codes]


def positions(labels: NDArray[Any]) -> Indices:
    """Return how many earlier images share each image's label."""
    order = np.argsort(labels, kind="stable")
    grouped = labels[order]
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(grouped, grouped)
    return places
