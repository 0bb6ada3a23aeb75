"""One call of everything that enters the core, most of them large enough to use the pool."""

import pickle
from functools import cache

import numpy as np

import palmcore as pc
from palmcore import ops
from palmcore.datasets import synthetic_crop, synthetic_hand
from palmcore.ops import eigen, products


@cache
def core_calls():
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(300, 200)), random.normal(size=(260, 200)).astype(np.float32)
    scale, symmetric = random.uniform(1, 2, 200), X @ X.T
    atoms, signals = X[:60, :20], X[60:76, :20]
    crops = np.stack([synthetic_crop(palm // 2, palm % 2) for palm in range(8)])
    templates = [pc.encode(crop, cropped=True) for crop in crops]
    hand, index = synthetic_hand(0), ops.WedIndex(Y, scale)
    return {
        "orientation_map": lambda: ops.orientation_map(crops),
        "kernel_matrix": lambda: ops.kernel_matrix(X, Y, center=True),
        "separable_transform": lambda: ops.separable_transform(crops, X[:, :128], Y[:9, :128]),
        "wed_distances": lambda: ops.wed_distances(X, Y, scale),
        "wed_nearest": lambda: ops.wed_nearest(X, Y, scale),
        "wed_top_k": lambda: ops.wed_top_k(X, Y, scale, 5),
        "WedIndex": lambda: index.top_k(Y, 3),
        "lasso": lambda: ops.lasso(atoms, signals, 0.1),
        "basis_pursuit": lambda: ops.basis_pursuit(atoms, signals),
        "sparse_code": lambda: ops.sparse_code(atoms, signals, sigma=0.5),
        "inner_products": lambda: products.inner_products(X, Y),
        "combine_rows": lambda: products.combine_rows(Y, X.T),
        "column_moments": lambda: products.column_moments(X),
        "scatter_matrix": lambda: products.scatter_matrix(X, scale),
        "few eigenpairs": lambda: eigen.largest_eigenpairs(symmetric, 3),
        "many eigenpairs": lambda: eigen.largest_eigenpairs(symmetric, 150),
        "encode": lambda: pc.encode(hand),
        "encode_batch": lambda: pc.encode_batch(crops[:, 4:-4, 4:-4], cropped=True),
        "compare": lambda: pc.compare(templates[0], templates[1]),
        "compare_all": lambda: pc.compare_all(templates, templates[1:]),
    }


def result_of(name):
    """The call's result as bytes, so that equal means equal to the last bit."""
    return pickle.dumps(core_calls()[name]())
