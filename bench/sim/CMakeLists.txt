add_executable(sim_bench main.cpp)
# The kernels and the measured times are the tests'.
target_include_directories(sim_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sim_bench PRIVATE tilewright tilewright_internal)
