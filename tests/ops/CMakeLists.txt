tilewright_tests(ops)
