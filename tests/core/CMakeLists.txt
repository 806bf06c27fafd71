tilewright_tests(core)
