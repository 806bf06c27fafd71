find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Peers are opened at run time, so this builds on a machine that has none.
file(GLOB sources CONFIGURE_DEPENDS contenders/*.cpp)
add_executable(cpu_contender ${sources})
target_include_directories(cpu_contender PRIVATE .)
target_link_libraries(cpu_contender PRIVATE tilewright ops_blas ascendcl tilewright_internal
                                            hwy::hwy OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

add_library(mkl_intel_path MODULE mkl_intel_path.cpp)
add_dependencies(cpu_contender mkl_intel_path)
