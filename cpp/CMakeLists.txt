# The core builds and tests on its own: cmake -S cpp -B build/core && cmake --build build/core
cmake_minimum_required(VERSION 3.20)
project(palmcore_core LANGUAGES CXX)

option(PALMCORE_BUILD_TESTS "Build the core's tests" ${palmcore_core_IS_TOP_LEVEL})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "palmcore uses vector extensions: build with GCC or Clang (clang-cl on Windows)")
endif()

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(Threads REQUIRED)
# Precompiled headers save a third of the core's build, but ccache cannot store what uses one.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

function(palmcore_add_flags target)
  set(flags ${ARGN})
  if(MSVC)
    list(TRANSFORM flags PREPEND "/clang:")
  endif()
  target_compile_options(${target} PRIVATE ${flags})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC ${palmcore_core_SOURCE_DIR})
endfunction()

set(common_flags -Wall -Wextra -Wno-psabi -fno-math-errno)

file(GLOB portable_sources CONFIGURE_DEPENDS */*.cpp)
file(GLOB simd_sources CONFIGURE_DEPENDS */*.simd.cpp)
list(FILTER portable_sources EXCLUDE REGEX "(\\.simd\\.cpp|/tests/[^/]*)$")

add_library(palmcore_core OBJECT ${portable_sources})
# No fused multiply-add here, so portable code rounds alike on every processor.
palmcore_add_flags(palmcore_core ${common_flags} -ffp-contract=off)
target_link_libraries(palmcore_core PUBLIC Threads::Threads)
target_precompile_headers(palmcore_core PRIVATE <algorithm> <array> <cmath> <functional> <memory>
                          <numeric> <optional> <span> <stdexcept> <string> <vector>)

# Each *.simd.cpp is compiled once per instruction set, into a namespace of that name.
function(palmcore_add_isa isa)
  add_library(palmcore_${isa} OBJECT ${simd_sources})
  palmcore_add_flags(palmcore_${isa} ${common_flags} -ffp-contract=fast ${ARGN})
  target_compile_definitions(palmcore_${isa} PRIVATE PALMCORE_ISA=${isa})
  target_precompile_headers(palmcore_${isa} PRIVATE base/isa.hpp base/simd.hpp)
  target_sources(palmcore_core INTERFACE $<TARGET_OBJECTS:palmcore_${isa}>)
endfunction()

# Ask the compiler, as base/isa.hpp does: its target need not be the system's processor.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ cstddef PALMCORE_X86_64)
check_cxx_symbol_exists(__aarch64__ cstddef PALMCORE_AARCH64)

if(PALMCORE_X86_64)
  set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  palmcore_add_isa(baseline -msse4.2 -mpopcnt)  # x86-64-v2, as NumPy requires
  palmcore_add_isa(avx2 ${avx2_flags})
  palmcore_add_isa(avx512 ${avx512_flags})
  palmcore_add_isa(avx512icl ${avx512_flags} -mavx512vnni -mavx512vpopcntdq -mavx512bitalg -mavx512vbmi)
elseif(PALMCORE_AARCH64)
  palmcore_add_isa(neon)
else()
  palmcore_add_isa(baseline)
endif()

if(PALMCORE_BUILD_TESTS)
  enable_testing()
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(core_tests ${test_sources})
  palmcore_add_flags(core_tests ${common_flags} -ffp-contract=off)
  target_link_libraries(core_tests PRIVATE palmcore_core)
  add_test(NAME core_tests COMMAND core_tests)
endif()
