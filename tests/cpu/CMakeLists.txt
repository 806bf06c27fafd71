tilewright_tests(cpu)
target_sources(cpu_tests PRIVATE trial.cpp)
