tilewright_tests(sim)
tilewright_compile_together(sim_tests 4)
# The time goes into the library, and kernels as lambdas are slow to optimise.
set_property(TARGET sim_tests PROPERTY COMPILE_OPTIONS -O0)
