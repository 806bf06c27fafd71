tilewright_part(analysis)
