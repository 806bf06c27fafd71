tilewright_tests(sim)
set_target_properties(sim_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
# The time goes into the library, and kernels as lambdas are slow to optimise.
set_property(TARGET sim_tests PROPERTY COMPILE_OPTIONS -O0)
