tilewright_tests(gpu tilewright_cuda)
