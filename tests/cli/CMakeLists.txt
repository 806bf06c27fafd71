tilewright_tests(cli)
add_dependencies(cli_tests tilewright_cli)
target_compile_definitions(cli_tests PRIVATE PROGRAM_FOLDER="$<TARGET_FILE_DIR:tilewright_cli>"
                                             EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
