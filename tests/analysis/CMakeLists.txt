tilewright_tests(analysis)
