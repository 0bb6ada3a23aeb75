cmake_minimum_required(VERSION 3.20)
project(palmcore LANGUAGES C CXX)

add_subdirectory(cpp)
add_subdirectory(python)
