tilewright_part(npu)
tilewright_compile_together(tilewright_npu 8)
