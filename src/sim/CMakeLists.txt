tilewright_part(sim)
