find_library(CSV_LIBRARY csv REQUIRED)
find_package(nlohmann_json REQUIRED)

tilewright_part(io ${CSV_LIBRARY} nlohmann_json::nlohmann_json)
tilewright_compile_together(tilewright_io 8)

# tilewright_embed(FILE): `#include "NAME.inc"` gives the file's text as a string literal.
function(tilewright_embed file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
endfunction()

foreach(file html/figure.css html/page.css html/page.js
             ${PROJECT_SOURCE_DIR}/include/tilewright/tiling.h)
  tilewright_embed(${file})
endforeach()
set_source_files_properties(html/assets.cpp tiling_header.cpp
                            PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
