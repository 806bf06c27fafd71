# Initial cache for the sanitizer builds: assertions on, and just enough optimisation to be quick.
set(CMAKE_BUILD_TYPE Debug CACHE STRING "")
set(CMAKE_CXX_FLAGS_DEBUG "-O1 -g1 -D_GLIBCXX_ASSERTIONS" CACHE STRING "")
set(TILEWRIGHT_TESTS ON CACHE BOOL "")
set(TILEWRIGHT_CUDA OFF CACHE BOOL "")
