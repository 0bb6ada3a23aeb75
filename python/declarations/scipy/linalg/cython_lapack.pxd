# The routines of SciPy's public Cython API that _blas.pyx uses.

ctypedef float s
ctypedef double d

cdef void slatrd(char*, int*, int*, s*, int*, s*, s*, s*, int*) noexcept nogil
cdef void dlatrd(char*, int*, int*, d*, int*, d*, d*, d*, int*) noexcept nogil
cdef void sstedc(char*, int*, s*, s*, s*, int*, s*, int*, int*, int*, int*) noexcept nogil
cdef void dstedc(char*, int*, d*, d*, d*, int*, d*, int*, int*, int*, int*) noexcept nogil
cdef void sormtr(char*, char*, char*, int*, int*, s*, int*, s*, s*, int*, s*, int*,
                 int*) noexcept nogil
cdef void dormtr(char*, char*, char*, int*, int*, d*, int*, d*, d*, int*, d*, int*,
                 int*) noexcept nogil
