"""Block Lanczos iteration with full reorthogonalisation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from palmcore.ops.precision import FLOAT64, Array, core_for, float_type


def block_rows(dtype: np.dtype[Any]) -> int:
    """Smaller blocks converge sooner, but these are the least that keep the processor busy."""
    return 128 // dtype.itemsize


class Lanczos:
    """A growing orthonormal basis, in rows, of a symmetric matrix's Krylov space.

    `multiply` returns its rows times the matrix. NaN and infinity raise FloatingPointError.
    """

    def __init__(
        self, multiply: Callable[[Array], Array], order: int, dtype: np.dtype[Any]
    ) -> None:
        self.size = 0
        self.norm = 0.0  # An estimate of the matrix's.
        self._multiply, self._order, self._dtype = multiply, order, dtype
        self._block = block_rows(dtype)
        self._random = np.random.default_rng(0)
        self._basis = np.empty((0, order), self._dtype)
        # The projected matrix is block tridiagonal: these are each block row's last two blocks.
        self._couplings: list[Array] = []
        # The part of the last block's image that lies outside the basis.
        self._remainder = self._noise()

    def grow(self, size: int) -> None:
        """Extend the basis to at least `size` rows."""
        step = self._block
        basis = np.empty((-(-size // step) * step, self._order), self._dtype)
        basis[: self.size] = self._basis
        for start in range(self.size, len(basis), step):
            block = self._orthonormal(self._remainder, basis[:start])
            basis[start : start + step] = block
            image = np.ascontiguousarray(self._multiply(block))
            recent = basis[max(start - step, 0) : start + step]
            coupling = product(image, recent.T)
            self._remainder = image - product(coupling, recent)
            self._couplings.append(coupling)
            self.norm = max(self.norm, float(abs(coupling).max()))
        self._basis, self.size = basis, len(basis)

    def projection(self) -> Array:
        """Return `basis @ matrix @ basis.T`."""
        step = self._block
        projected = np.zeros((self.size, self.size), self._dtype)
        for index, coupling in enumerate(self._couplings):
            end = (index + 1) * step
            projected[end - coupling.shape[1] : end, end - step : end] = coupling.T
            projected[end - step : end, end - coupling.shape[1] : end] = coupling
        return projected

    def residuals(self, weights: Array) -> Array:
        """Return how far each eigenvector of the projection is from being one of the matrix."""
        unit = self.norm or 1.0
        errors = product(weights[:, -self._block :], self._remainder / unit)
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", errors, errors)) * unit)

    def vectors_and_images(self, values: Array, weights: Array) -> tuple[Array, Array]:
        """Turn eigenpairs of the projection into vectors, and their products with the matrix."""
        vectors = product(weights, self._basis)
        images = product(weights[:, -self._block :], self._remainder)
        images += values[:, None] * vectors
        return vectors, images

    def _orthonormal(self, block: Array, basis: Array) -> Array:
        block, _ = self._normalized(block / (abs(block).max() or 1))
        while True:
            if len(basis):
                block -= product(product(basis, block.T).T, basis)
            block, shortest = self._normalized(block)
            if shortest > 0.5:  # Little cancelled, so rounding left no part of the basis behind.
                return block

    def _normalized(self, block: Array) -> tuple[Array, float]:
        """Return rows with the same span, nearer to orthonormal, and the least squared length."""
        gram = core_for(FLOAT64).inner_products(block, None, False, block, None, False)
        lengths, axes = np.linalg.eigh(gram)
        epsilon = float(np.finfo(self._dtype).eps)
        floor = max(lengths[-1], 1) * max(epsilon**2, 1e-14)
        mixing = (axes / np.sqrt(np.maximum(lengths, floor))).T
        block = product(mixing.astype(self._dtype), block)
        if lengths[0] < floor:
            # The space is exhausted in some direction. Noise that is lost in rounding everywhere
            # else is amplified there by the next passes.
            block += epsilon * self._noise()
        return block, lengths[0]

    def _noise(self) -> Array:
        shape = self._block, self._order
        return np.asarray(self._random.standard_normal(shape) / shape[1] ** 0.5, self._dtype)


def product(a: Array, b: Array) -> Array:
    """Return `a @ b`. It is quickest when `a` is the larger and has contiguous rows."""
    return core_for(float_type(a, b)).inner_products(a, None, False, b, None, True)
