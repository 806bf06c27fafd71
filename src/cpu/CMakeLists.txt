find_path(HWY_INCLUDE_DIR hwy/highway.h REQUIRED)

set(TILEWRIGHT_CPU_TARGETS avx512 avx2 neon CACHE STRING
    "Instruction sets to build CPU kernels for, besides the portable ones")

# Highway marks each function with its target, so no flag lets wide instructions into shared code.
function(tilewright_cpu_kernels library target)
  target_include_directories(${library} SYSTEM PRIVATE ${HWY_INCLUDE_DIR})
  target_compile_definitions(${library} PRIVATE TILEWRIGHT_TARGET=${target} HWY_IS_DEBUG_BUILD=0
                             ${ARGN})
  if(TILEWRIGHT_SANITIZE)
    target_compile_definitions(${library} PRIVATE TILEWRIGHT_COMPACT_KERNELS)
  endif()
  # What should unroll says so; -O3 would only multiply the code by unswitching it.
  target_compile_options(${library} PRIVATE -fno-strict-aliasing $<$<CONFIG:Release>:-O2>)
  # Left alone, GCC copies sums between registers, adds up addresses inside the inner loops, and
  # spills sums to make room for what it moves out of loops and branches.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${library} PRIVATE -frename-registers -fweb -fno-tree-slsr
                                              -fno-code-hoisting -fno-move-loop-invariants)
  endif()
endfunction()

# Highway distrusts its emulation under older GCCs for a fault in type-based alias analysis.
tilewright_part(cpu)
tilewright_cpu_kernels(tilewright_cpu portable HWY_COMPILE_ONLY_EMU128 HWY_BROKEN_EMU128=0
                       TILEWRIGHT_COMPACT_KERNELS)

function(tilewright_cpu_target target)
  if(target IN_LIST TILEWRIGHT_CPU_TARGETS)
    file(GLOB sources CONFIGURE_DEPENDS simd/*.cpp)
    add_library(tilewright_${target} OBJECT ${sources})
    target_link_libraries(tilewright_${target} PRIVATE tilewright_internal)
    target_link_libraries(tilewright PRIVATE $<BUILD_INTERFACE:tilewright_${target}>)
    tilewright_cpu_kernels(tilewright_${target} ${target} HWY_COMPILE_ONLY_STATIC ${ARGN})
    string(TOUPPER ${target} name)
    set_property(SOURCE processor.cpp arg_max_grad/run.cpp
                 APPEND PROPERTY COMPILE_DEFINITIONS TILEWRIGHT_HAS_${name})
  endif()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tilewright_cpu_target(avx512 HWY_BASELINE_TARGETS=HWY_AVX3)
  tilewright_cpu_target(avx2 HWY_BASELINE_TARGETS=HWY_AVX2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  tilewright_cpu_target(neon)
  # Highway asks for this extension, and GCC inlines into implicit constructors only if all code does.
  # The compiler never uses it unasked.
  if(TARGET tilewright_neon)
    target_compile_options(tilewright_neon PRIVATE -march=armv8-a+crypto)
  endif()
endif()

# The pool's threads outlive any dlclose.
target_link_options(tilewright PRIVATE LINKER:-z,nodelete)
