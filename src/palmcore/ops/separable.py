"""Separable linear transforms of images, such as wavelet subbands and low frequencies."""

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import fits_in_memory, flag, real_array
from palmcore.errors import InputError
from palmcore.ops.precision import Array, core_for, float_type, not_finite, readable


def separable_transform(
    images: ArrayLike, left: ArrayLike, right: ArrayLike, *, standardize: bool = False
) -> Array:
    """Return `left @ image @ right.T` for each image.

    Args:
        images: One (height, width) image or a batch of shape (n, height, width).
        left: A matrix with `height` columns, which is applied down the images' columns.
        right: A matrix with `width` columns, which is applied along their rows.
        standardize: Whether to give each image zero mean and unit variance first. A flat image
            then gives zeros.

    Returns:
        A matrix of shape (len(left), len(right)) for each image. It is float64 for float64 images,
        and float32 for uint8 and float32 images.

    Raises:
        InputError: The shapes do not fit, or a value is NaN or infinite.
        TooLargeError: The result would not fit in memory.
    """
    return _transformed(images, left, right, standardize, 0)


def separable_magnitudes(
    images: Array, left: Array, right: Array, *, standardize: bool, mirrored: bool = False
) -> Array:
    """Return the magnitudes of a complex separable transform, as (n, 1, rows, columns).

    Each operator stacks its real rows over its imaginary rows. `mirrored` adds a second plane, for
    the complex conjugate of `right`.
    """
    return _transformed(images, left, right, standardize, 2 if mirrored else 1)


def _transformed(
    images: ArrayLike, left: ArrayLike, right: ArrayLike, standardize: bool, magnitudes: int
) -> Array:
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
        flat = core_for(dtype).separable_transform(stack, left, right, standardize, magnitudes)
    except FloatingPointError:
        raise not_finite(dtype, images=images, left=left, right=right) from None
    shape = (magnitudes, len(left) // 2, len(right) // 2) if magnitudes else (len(left), len(right))
    return flat.reshape(*images.shape[:-2], *shape)
