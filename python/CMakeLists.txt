find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
# NO_EXTRAS keeps link-time optimisation from mixing code of different instruction sets.
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE palmcore_core)
install(TARGETS _core LIBRARY DESTINATION palmcore)
