"""Checked NumPy-level functions over the C++ core."""

from palmcore.ops.filtering import orientation_map
from palmcore.ops.kernels import kernel_matrix
from palmcore.ops.runtime import get_isa, get_threads, set_isa, set_threads, supported_isas
from palmcore.ops.separable import separable_transform
from palmcore.ops.sparse import ConvergenceWarning, SparseCode, basis_pursuit, lasso, sparse_code
from palmcore.ops.wed import WedIndex, wed_distances, wed_nearest, wed_top_k

__all__ = [
    "ConvergenceWarning",
    "SparseCode",
    "WedIndex",
    "basis_pursuit",
    "get_isa",
    "get_threads",
    "kernel_matrix",
    "lasso",
    "orientation_map",
    "separable_transform",
    "set_isa",
    "set_threads",
    "sparse_code",
    "supported_isas",
    "wed_distances",
    "wed_nearest",
    "wed_top_k",
]
