find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
# NO_EXTRAS keeps link-time optimisation from mixing code of different instruction sets.
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
# In one unit pybind11 is compiled once, not for each file. No hot loop is here, so -O2 serves.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(_core PRIVATE palmcore_core)
install(TARGETS _core LIBRARY DESTINATION palmcore)

# The bridge to SciPy's BLAS is a module of its own, because importing it imports SciPy. The few
# routines are declared here, which spares the build from installing SciPy and NumPy for itself.
add_custom_command(
  OUTPUT _blas.c
  COMMAND Python::Interpreter -m cython --module-name palmcore._blas
          -I ${CMAKE_CURRENT_SOURCE_DIR}/declarations ${CMAKE_CURRENT_SOURCE_DIR}/_blas.pyx -o _blas.c
  DEPENDS _blas.pyx declarations/scipy/linalg/cython_blas.pxd
          declarations/scipy/linalg/cython_lapack.pxd
  VERBATIM)
Python_add_library(_blas MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/_blas.c)
install(TARGETS _blas LIBRARY DESTINATION palmcore)

include(networks.cmake)
