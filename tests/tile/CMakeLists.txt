tilewright_tests(tile)
