tilewright_tests(pto)
tilewright_compile_together(pto_tests 8)
# The time goes into the library.
set_property(TARGET pto_tests PROPERTY COMPILE_OPTIONS -O0)

add_test(NAME pto.AnInstructionThatIsLackingIsACompileErrorThatNamesIt
         COMMAND sh -c "echo 'void f(int tile) { pto::TSORT32(tile); pto::comm::TPUT(tile); }' | \
                        $0 -std=c++23 -fsyntax-only -I$1 -include pto/pto-inst.hpp -x c++ -"
                 ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
set_tests_properties(pto.AnInstructionThatIsLackingIsACompileErrorThatNamesIt PROPERTIES
                     PASS_REGULAR_EXPRESSION "lacks the PTO instruction TSORT32.*lacks the PTO instruction TPUT")
