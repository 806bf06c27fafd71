# This folder decides what to run, in plain C++. module/ and kernels/ run it, and need the CUDA
# toolkit: they make libtilewright_cuda.so, which is loaded when a program asks for the GPU.

file(GLOB routing CONFIGURE_DEPENDS *.cpp)
add_library(tilewright_cuda_routing OBJECT EXCLUDE_FROM_ALL ${routing})
target_link_libraries(tilewright_cuda_routing PUBLIC tilewright_internal)

find_package(CUDAToolkit 13.0 QUIET)

# nvcc takes GCC 16 from CUDA 13.4. Before that, an older one compiles the kernels' launchers.
if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_LESS 13.4)
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12)
elseif(CUDAToolkit_FOUND AND NOT CMAKE_CUDA_HOST_COMPILER)
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
endif()
set(lack "CUDA ${CUDAToolkit_VERSION} needs one of g++-12 to g++-15, or CMAKE_CUDA_HOST_COMPILER")
if(CUDAToolkit_FOUND AND NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED TILEWRIGHT_CUDA)
  message(WARNING "Leaving out the NVIDIA back end: ${lack}")
  return()
endif()

option(TILEWRIGHT_CUDA "Build the NVIDIA back end" ${CUDAToolkit_FOUND})
if(NOT TILEWRIGHT_CUDA)
  return()
endif()
find_package(CUDAToolkit 13.0 REQUIRED)
if(NOT CMAKE_CUDA_HOST_COMPILER)
  message(FATAL_ERROR "${lack}")
endif()

# Each kernel is one nvcc command: as a language of CMake's, CUDA would also bring that older
# compiler's libraries to the link. CUDA 13.0 stops at C++20, so the headers that kernels use do too.
set(nvcc_flags -std=c++20 -O3 --expt-relaxed-constexpr --fmad=false -Xcompiler=-fPIC
               -ccbin=${CMAKE_CUDA_HOST_COMPILER}
               -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
               $<$<BOOL:${TILEWRIGHT_WERROR}>:-Werror=all-warnings>)
# The driver compiles the Ampere PTX for every GPU but Hopper.
set(any_gpu -gencode=arch=compute_80,code=compute_80 -gencode=arch=compute_90,code=sm_90)
set(hopper_only -gencode=arch=compute_90a,code=sm_90a)

function(tilewright_kernel name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.cu)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${nvcc_flags} ${ARGN} -MD -MF ${name}.d -c ${source}
            -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${source}
    DEPFILE ${name}.d
    COMMENT "Building CUDA object ${name}.o"
    COMMAND_EXPAND_LISTS)
  target_sources(tilewright_cuda PRIVATE ${name}.o)
endfunction()

file(GLOB module CONFIGURE_DEPENDS module/*.cpp)
add_library(tilewright_cuda SHARED ${module})
target_link_libraries(tilewright_cuda PRIVATE tilewright_cuda_routing
                      PUBLIC tilewright_internal CUDA::cudart_static CUDA::cublas)
set_target_properties(tilewright_cuda PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                                 INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")

tilewright_kernel(split_kernel ${hopper_only})
tilewright_kernel(plain_kernel ${any_gpu})
tilewright_kernel(direct_kernel ${any_gpu})
tilewright_kernel(staging_kernels ${any_gpu})
# nvcc overlooks the constraint that keeps a tensor view from converting to its own type.
tilewright_kernel(arg_max_grad_kernel ${any_gpu} -diag-suppress=554)
