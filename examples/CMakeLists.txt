# Builds the examples against an installed Tilewright:
#
#   cmake -S examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples

cmake_minimum_required(VERSION 4.4)
project(TilewrightExamples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Tilewright 0.1 REQUIRED)
endif()

add_executable(cgemm_batched cgemm_batched.c)
target_link_libraries(cgemm_batched PRIVATE Tilewright::ops_blas Tilewright::ascendcl)

add_executable(linear_layer linear_layer.cpp)
target_link_libraries(linear_layer PRIVATE Tilewright::tilewright)

add_executable(first_kernel first_kernel.cpp)
target_link_libraries(first_kernel PRIVATE Tilewright::tilewright)

add_executable(tiling_at_run_time tiling_at_run_time.cpp)
target_link_libraries(tiling_at_run_time PRIVATE Tilewright::planner)

add_custom_command(OUTPUT tilings.h DEPENDS cases.csv
                   COMMAND Tilewright::program plan ${CMAKE_CURRENT_SOURCE_DIR}/cases.csv
                           --chip Ascend950PR -o tilings.h)
add_executable(tiling_table tiling_table.cpp tilings.h)
target_include_directories(tiling_table PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(pto_kernel pto_kernel.cpp)
target_link_libraries(pto_kernel PRIVATE Tilewright::tilewright)
