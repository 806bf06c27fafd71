tilewright_tests(cuda tilewright_cuda_routing)

if(TARGET tilewright_cuda)
  add_subdirectory(gpu)
endif()
