tilewright_part(pto)
tilewright_compile_together(tilewright_pto 0)
