tilewright_tests(plan)
