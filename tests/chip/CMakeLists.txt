tilewright_tests(chip)
