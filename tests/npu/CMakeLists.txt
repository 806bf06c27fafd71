tilewright_tests(npu)
target_sources(npu_tests PRIVATE ../cpu/trial.cpp)

# The C interface on the sim device, in the categories that are quick to simulate.
if(TARGET aclblas_conformance)
  foreach(category TC_L0 TC_AB TC_FL)
    add_test(NAME npu.Conformance.${category}
             COMMAND aclblas_conformance ${PROJECT_BINARY_DIR}/conformance/cgemm_batched.csv
                     --filter ${category} --quiet)
    set_tests_properties(npu.Conformance.${category} PROPERTIES ENVIRONMENT TILEWRIGHT_DEVICE=sim)
  endforeach()
endif()
