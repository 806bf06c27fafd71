# A folder is a unit of the build: it has its own CMakeLists.txt and compiles every source in it.

function(tilewright_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(NOT TILEWRIGHT_ONLY OR name IN_LIST TILEWRIGHT_ONLY)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

# What the project's own code compiles with. Only include/ is installed.
add_library(tilewright_internal INTERFACE)
target_include_directories(tilewright_internal INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                         ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilewright_internal INTERFACE fmt::fmt Threads::Threads)

# tilewright_part(NAME [LIBRARY...]): this folder becomes a part of libtilewright.so.
function(tilewright_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(tilewright_${name} OBJECT ${sources})
  target_link_libraries(tilewright_${name} PUBLIC tilewright_internal ${ARGN})
  target_link_libraries(tilewright PRIVATE $<BUILD_INTERFACE:tilewright_${name}>)
endfunction()

# Compiles a target's sources several at a time, as their shared headers take most of the time.
function(tilewright_compile_together target files)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${files})
endfunction()

# tilewright_tests(NAME [LIBRARY...]): this folder's *_test.cpp files become the program NAME_tests.
function(tilewright_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE tilewright tilewright_internal GTest::gmock_main
                                              rapidcheck ${ARGN})
  # Test code takes longer to optimise fully than to run.
  target_compile_options(${name}_tests PRIVATE -O1)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX ${name}.
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endfunction()
