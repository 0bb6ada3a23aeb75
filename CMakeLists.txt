cmake_minimum_required(VERSION 3.20)
project(palmcore LANGUAGES C CXX)

# On Windows, so that the wheel needs no C++ runtime to be installed.
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)

# The bindings come first, so that the longest compilation starts first.
add_subdirectory(python)
add_subdirectory(cpp)
