tilewright_part(plan)
