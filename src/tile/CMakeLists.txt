tilewright_part(tile)
