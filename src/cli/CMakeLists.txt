find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tilewright_cli ${sources})
set_target_properties(tilewright_cli PROPERTIES OUTPUT_NAME tilewright)
target_compile_definitions(tilewright_cli PRIVATE TILEWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilewright_cli PRIVATE tilewright tilewright_internal CLI11::CLI11)
# It runs once, and takes longer to optimise than all the rest of the program.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
tilewright_compile_together(tilewright_cli 8)
