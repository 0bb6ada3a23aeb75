"""Separable linear transforms of images, such as wavelet subbands and low frequencies."""

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import fits_in_memory, flag, real_array
from palmcore.errors import InputError
from palmcore.ops.precision import Array, core_for, float_type, not_finite, readable


def separable_transform(
    images: ArrayLike, left: ArrayLike, right: ArrayLike, *, standardize: bool = False
) -> Array:
    """Return `left @ image @ right.T` for one (h, w) image or each of (n, h, w).

    `standardize` first gives each image zero mean and unit variance; a flat image gives zeros.
    The result is float64 for float64 images, and float32 for uint8 and float32.
    """
    images = readable(images, "images", 2, 3)
    stack = images if images.ndim == 3 else images[None]
    dtype, standardize = float_type(stack), flag(standardize, "standardize")
    left = np.ascontiguousarray(real_array(left, "left", 2), dtype)
    right = np.ascontiguousarray(real_array(right, "right", 2), dtype)
    if (left.shape[1], right.shape[1]) != stack.shape[1:] or not (left.size and right.size):
        raise InputError(
            f"images of shape {stack.shape[1:]} cannot be transformed by left of shape "
            f"{left.shape} and right of shape {right.shape}"
        )
    fits_in_memory(len(stack) * len(left) * len(right) * dtype.itemsize, "the transformed batch")
    try:
        flat = core_for(dtype).separable_transform(stack, left, right, standardize)
    except FloatingPointError:
        raise not_finite(dtype, images=images, left=left, right=right) from None
    return flat.reshape(*images.shape[:-2], len(left), len(right))
