tilewright_part(sim)
# The way from a call to its pipe also gains by inlining.
tilewright_compile_together(tilewright_sim 12)
# Descriptors are built field by field, and reading them back as vectors stalls the processor.
target_compile_options(tilewright_sim PRIVATE -fno-tree-slp-vectorize)
