if(NOT TARGET aclblas_conformance)
  return()
endif()

set(lists ${PROJECT_BINARY_DIR}/conformance)
tilewright_tests(conformance aclblas_judge)
target_compile_definitions(conformance_tests PRIVATE LISTS_FOLDER="${lists}")
add_dependencies(conformance_tests aclblas_conformance)

add_test(NAME conformance.CgemmBatched
         COMMAND aclblas_conformance ${lists}/cgemm_batched.csv --skip TC_PF --quiet)
add_test(NAME conformance.OtherEntries
         COMMAND aclblas_conformance ${lists}/other_entries.csv --quiet)
