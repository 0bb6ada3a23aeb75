# cython: language_level=3
"""Hands the core SciPy's BLAS and LAPACK, so that palmcore links neither."""

cimport scipy.linalg.cython_blas as blas
cimport scipy.linalg.cython_lapack as lapack
from cpython.pycapsule cimport PyCapsule_New

# In the order of dense::Lapack. Importing this module makes Cython compare each routine's
# signature with SciPy's, and the typed pointer below pins their integers to the core's `int`.
cdef void* single[4]
cdef void* double_[4]
single[:] = [<void*>blas.ssyr2k, <void*>lapack.slatrd, <void*>lapack.sstedc, <void*>lapack.sormtr]
double_[:] = [<void*>blas.dsyr2k, <void*>lapack.dlatrd, <void*>lapack.dstedc, <void*>lapack.dormtr]

ctypedef int (*LargestIndex)(int*, float*, int*) noexcept nogil
cdef LargestIndex largest_index = blas.isamax

# A library that reads 64 bits would see a negative count here, and answer 0.
cdef int[2] count = [3, -1]
cdef int[2] step = [1, 0]
cdef float[3] probe = [1, 3, 2]
if largest_index(count, probe, step) != 2:
    raise ImportError("palmcore needs a SciPy whose BLAS takes 32-bit integers")

FLOAT32 = PyCapsule_New(single, "palmcore.lapack.float32", NULL)
FLOAT64 = PyCapsule_New(double_, "palmcore.lapack.float64", NULL)
