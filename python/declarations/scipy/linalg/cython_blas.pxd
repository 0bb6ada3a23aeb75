# The routines of SciPy's public Cython API that _blas.pyx uses.

ctypedef float s
ctypedef double d

cdef int isamax(int*, s*, int*) noexcept nogil
cdef void ssyr2k(char*, char*, int*, int*, s*, s*, int*, s*, int*, s*, s*, int*) noexcept nogil
cdef void dsyr2k(char*, char*, int*, int*, d*, d*, int*, d*, int*, d*, d*, int*) noexcept nogil
