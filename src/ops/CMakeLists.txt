tilewright_part(ops ${CMAKE_DL_LIBS})
