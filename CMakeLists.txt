cmake_minimum_required(VERSION 3.22)
project(assay VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(ASSAY_TESTS "Build the tests" ON)
option(ASSAY_SANITIZE "Build with ASan and UBSan" OFF)
option(ASSAY_WERROR "Make warnings in src/ errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Mpi.cmake)

add_subdirectory(src)
add_subdirectory(examples)
if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
