# Describing and making calls, which the API's tests do too.
add_library(aclblas_trials STATIC fill.cpp test_case.cpp trial.cpp)
target_link_libraries(aclblas_trials PUBLIC ops_blas ascendcl tilewright tilewright_internal)
target_compile_options(aclblas_trials PRIVATE -O1)

# Debian keeps Netlib's own build in blas/, wherever its alternatives point. Linking it statically
# means that no other BLAS can stand in for it at run time either.
find_library(TILEWRIGHT_NETLIB_BLAS blas/libblas.a DOC "Netlib's reference BLAS, with CBLAS")
if(NOT TILEWRIGHT_NETLIB_BLAS OR CMAKE_CROSSCOMPILING)
  message(STATUS "Not building aclblas_conformance, which needs TILEWRIGHT_NETLIB_BLAS and a native build")
  return()
endif()

add_library(aclblas_judge STATIC judge.cpp precision.cpp reference.cpp test_list.cpp)
target_link_libraries(aclblas_judge PUBLIC aclblas_trials ${TILEWRIGHT_NETLIB_BLAS})
target_compile_options(aclblas_judge PRIVATE -O1)

add_executable(generate_lists generate_lists.cpp list_writer.cpp)
target_link_libraries(generate_lists PRIVATE tilewright_internal)
target_compile_options(generate_lists PRIVATE -O0)
set(folder ${PROJECT_BINARY_DIR}/conformance)
set_target_properties(generate_lists PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
set(lists ${folder}/cgemm_batched.csv ${folder}/other_entries.csv)
add_custom_command(OUTPUT ${lists} COMMAND generate_lists ${folder} DEPENDS generate_lists)

add_executable(aclblas_conformance main.cpp ${lists})
target_link_libraries(aclblas_conformance PRIVATE aclblas_judge)
