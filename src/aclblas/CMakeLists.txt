# The two C libraries hold no state: what they share is in state/, a part of libtilewright.so.
add_subdirectory(state)

# c_library(NAME SOURCE...): exports the functions of the C headers and nothing else.
function(c_library name)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE tilewright $<BUILD_INTERFACE:tilewright_internal>)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

c_library(ops_blas gemm_entries.cpp handle_entries.cpp)
c_library(ascendcl runtime_entries.cpp)

add_subdirectory(conformance)
