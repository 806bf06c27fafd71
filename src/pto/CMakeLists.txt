tilewright_part(pto)
# These files are small, and share the simulator's heavy headers.
tilewright_compile_together(tilewright_pto 0)
