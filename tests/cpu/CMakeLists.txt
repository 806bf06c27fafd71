tilewright_tests(cpu)
target_sources(cpu_tests PRIVATE trial.cpp)

# Some tests take over the whole process, which ThreadSanitizer and qemu-user do not allow.
if(CMAKE_CROSSCOMPILING_EMULATOR OR TILEWRIGHT_SANITIZE MATCHES thread)
  target_compile_definitions(cpu_tests PRIVATE TILEWRIGHT_SUPERVISED)
endif()
if(TILEWRIGHT_SANITIZE)
  target_compile_definitions(cpu_tests PRIVATE TILEWRIGHT_SANITIZED)
endif()
