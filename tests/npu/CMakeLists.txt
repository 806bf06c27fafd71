tilewright_tests(npu)
target_sources(npu_tests PRIVATE ../cpu/trial.cpp)
