"""Principal component analysis, linear and in a kernel's feature space."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import whole_number
from palmcore.errors import InputError
from palmcore.methods.base import Transformer, checked_rows, require_fitted
from palmcore.ops.eigen import Eigenpairs, largest_eigenpairs, scatter_eigenpairs
from palmcore.ops.kernels import FittedKernel
from palmcore.ops.precision import Array, feature_rows, float_type, not_finite
from palmcore.ops.products import column_moments, combine_rows, inner_products


class PCA(Transformer):
    """Projection on the directions of greatest variance, in decreasing order.

    It decomposes the Gram or the covariance matrix, whichever is smaller. Images are flattened.

    Parameters
    ----------
    n_components : Capped at the rank of the centred rows. None is that rank. uint8 and float32
        rows are computed in float32, where a component with under about 1e-6 to 1e-5 of the total
        variance counts as null; float64 rows keep it.

    Attributes
    ----------
    n_components_, components_, mean_, explained_variance_, explained_variance_ratio_ :
        As in scikit-learn.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._fit(checked_rows(self, X, fitting=True))
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        rows = checked_rows(self, X, fitting=True)
        projected = self._fit(rows)
        return self._project(rows) if projected is None else projected

    def transform(self, X: ArrayLike) -> Array:
        require_fitted(self, "components_")
        return self._project(checked_rows(self, X, fitting=False))

    def inverse_transform(self, X: ArrayLike) -> Array:
        require_fitted(self, "components_")
        restored = combine_rows(feature_rows(X, "X", self.n_components_), self.components_)
        restored += self.mean_
        return restored

    def _project(self, rows: Array) -> Array:
        return inner_products(rows, self.components_, origin=self.mean_)

    def _fit(self, rows: Array) -> Array | None:
        """Return the projected rows if fitting gave them for free."""
        count = min(_wanted(self.n_components, rows), rows.shape[1])
        mean, variances = column_moments(rows)
        mean, total = mean.astype(float_type(rows)), float(variances.sum()) * len(rows)
        wide = rows.shape[1] > len(rows)
        pairs = scatter_eigenpairs(rows, mean, count, gram=wide)
        values, vectors, images = _without_null(pairs, total, max(rows.shape))
        if wide:
            weights = _centred_weights(values, vectors)
            vectors = combine_rows(weights, rows, origin=mean)
        signs = _signs(vectors)
        self.components_, self.mean_ = vectors * signs[:, None], mean
        self.n_components_ = self._n_features_out = len(values)
        self.explained_variance_ = values / (len(rows) - 1)
        self.explained_variance_ratio_ = (values / np.float64(total)).astype(values.dtype)
        return _projected(values, images, signs) if wide else None


class KernelPCA(Transformer):
    """PCA in a kernel's feature space, centred there, with unit-norm components.

    Components come in decreasing order. Those whose eigenvalue is negative, or zero to within
    rounding, are dropped. Images are flattened.

    Parameters
    ----------
    n_components : Capped at the rank of the centred kernel matrix. None is that rank. In float32
        the last components of thousands of rows are lost in rounding; float64 rows keep them.
    kernel, gamma, degree, coef0 : As in `palmcore.ops.kernel_matrix`. The default is Gaussian,
        with gamma = 1 / (2 * the mean squared distance between training rows).

    Attributes
    ----------
    n_components_, gamma_ : The values in use.
    eigenvalues_, eigenvectors_ : Of the centred kernel matrix, as in scikit-learn.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        rows = checked_rows(self, X, fitting=True).copy()
        count, dtype = _wanted(self.n_components, rows), float_type(rows)
        try:
            kernel = FittedKernel(
                rows, self.kernel, self.gamma, self.degree, self.coef0, True, dtype
            )
            matrix = kernel.training_matrix()
        except FloatingPointError:
            raise not_finite(dtype, X=rows) from None
        magnitude = float(abs(matrix.diagonal()).sum(dtype=np.float64)) + kernel.cancelled()
        pairs = largest_eigenpairs(matrix, count)
        values, vectors, images = _without_null(pairs, magnitude, rows.shape[1])
        signs = _signs(vectors)
        vectors *= signs[:, None]
        self.kernel_, self.gamma_ = kernel, kernel.gamma
        self.eigenvalues_, self.eigenvectors_ = values, vectors.T
        self.n_components_ = self._n_features_out = len(values)
        return _projected(values, images, signs)

    def transform(self, X: ArrayLike) -> Array:
        require_fitted(self, "kernel_")
        rows, kernel = checked_rows(self, X, fitting=False), self.kernel_
        projected = np.empty((len(rows), self.n_components_), kernel.dtype)
        roots = np.sqrt(self.eigenvalues_)
        try:
            for part in kernel.parts(len(rows)):
                products = inner_products(kernel.test_matrix(rows[part]), self.eigenvectors_.T)
                np.divide(products, roots, out=projected[part])
        except FloatingPointError:
            raise not_finite(kernel.dtype, X=rows) from None
        return projected


def _wanted(n_components: int | None, rows: Array) -> int:
    if len(rows) < 2:
        raise InputError("a subspace cannot be fitted to 1 sample")
    most = len(rows) - 1
    return most if n_components is None else min(whole_number(n_components, "n_components"), most)


def _without_null(pairs: Eigenpairs, magnitude: float, terms: int) -> Eigenpairs:
    """Return the eigenpairs that stand clear of rounding.

    The matrix's entries are sums of `terms` products, and its diagonal adds up to `magnitude`.
    """
    limits = np.finfo(pairs.values.dtype)
    rounding = max(float(limits.eps), 2e-14)  # Long sums in float64 lose more than one unit.
    # So do those in float32, which shows in a matrix too small to average their errors out.
    rounding *= min(1 + min(terms, 2000) / (10 * pairs.vectors.shape[1]), 8)
    noise = rounding * (magnitude + 8 * float(pairs.values[0]))
    rank = np.count_nonzero(pairs.values > max(noise, float(limits.tiny / limits.eps)))
    if rank == 0:
        raise InputError(
            f"the training rows have no principal component in {limits.dtype}: they are all "
            "alike, or the kernel makes them so"
        )
    return Eigenpairs(*(part[:rank] for part in pairs))


def _centred_weights(values: Array, vectors: Array) -> Array:
    """Return the weights of the training rows in each unit-norm component."""
    return np.asarray((vectors - vectors.mean(axis=1, keepdims=True)) / np.sqrt(values)[:, None])


def _signs(vectors: Array) -> Array:
    """Make each row's largest entry positive, as scikit-learn does."""
    return np.where(vectors.max(axis=1) >= -vectors.min(axis=1), 1, -1).astype(vectors.dtype)


def _projected(values: Array, images: Array, signs: Array) -> Array:
    return np.asarray(np.multiply(images.T, signs / np.sqrt(values), order="C"))
