cmake_minimum_required(VERSION 4.4)
project(Tilewright VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Plans, proves and runs tiled operators for Ascend NPUs")

option(TILEWRIGHT_TESTS "Build the tests" OFF)
option(TILEWRIGHT_BENCH "Build the benchmarks" OFF)
option(TILEWRIGHT_PYTHON "Build the Python package" OFF)
option(TILEWRIGHT_WERROR "Treat compiler warnings as errors" OFF)
set(TILEWRIGHT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(TILEWRIGHT_ONLY "" CACHE STRING "Build just these folders of src/ and tests/, such as core;cpu")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Parts.cmake)

if(TILEWRIGHT_PYTHON)
  include(cmake/Packages.cmake)
endif()
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(tilewright SHARED)
target_include_directories(tilewright PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(tilewright PUBLIC cxx_std_23)
target_link_options(tilewright PRIVATE LINKER:-Bsymbolic-functions)

tilewright_add_folders(src)

if(NOT TILEWRIGHT_ONLY)
  include(cmake/Install.cmake)
endif()

if(TILEWRIGHT_PYTHON)
  add_subdirectory(python)
endif()

if(TILEWRIGHT_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  include(GoogleTest)
  tilewright_add_folders(tests)
endif()

if(TILEWRIGHT_BENCH)
  tilewright_add_folders(bench)
endif()
