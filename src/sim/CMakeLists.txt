tilewright_part(sim)
# These files share their heavy headers, and the way from a call to its pipe gains by inlining.
set_target_properties(tilewright_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
# Descriptors are built field by field, and reading them back as vectors stalls the processor.
target_compile_options(tilewright_sim PRIVATE -fno-tree-slp-vectorize)
