tilewright_part(npu)
