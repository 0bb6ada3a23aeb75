find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
# NO_EXTRAS keeps link-time optimisation from mixing code of different instruction sets.
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE palmcore_core)
install(TARGETS _core LIBRARY DESTINATION palmcore)

# The bridge to SciPy's BLAS is a module of its own, because importing it imports SciPy.
add_custom_command(
  OUTPUT _blas.c
  COMMAND Python::Interpreter -m cython --module-name palmcore._blas
          ${CMAKE_CURRENT_SOURCE_DIR}/_blas.pyx -o _blas.c
  DEPENDS _blas.pyx
  VERBATIM)
Python_add_library(_blas MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/_blas.c)
install(TARGETS _blas LIBRARY DESTINATION palmcore)

include(networks.cmake)
