tilewright_part(core)
