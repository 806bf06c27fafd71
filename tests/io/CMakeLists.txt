tilewright_tests(io)
