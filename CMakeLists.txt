# Builds ops/ into the core library and its two front ends. setup.py runs this for the package, and
# scripts in tests/ for the fuzzers, the race detector and the comparison of processors.
cmake_minimum_required(VERSION 3.22)
project(tfpicpac CXX)

set(TFPICPAC_TESTS "" CACHE STRING "fuzz, races or processors builds the programs in that folder of tests/, and no package")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-O3 -fno-math-errno -fno-trapping-math -fno-semantic-interposition -Wall -Wextra -Wno-psabi)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>) # GCC takes an included .cc file for a header
# With no fused multiply-adds and x86's kind of char, a seed gives equal pixels on any processor.
add_compile_options(-ffp-contract=off -fsigned-char)

if(TFPICPAC_TESTS)
  add_subdirectory(tests/${TFPICPAC_TESTS})
else()
  add_subdirectory(ops)
  include(ops/package.cmake)
endif()
