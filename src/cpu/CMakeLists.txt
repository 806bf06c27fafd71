tilewright_part(cpu)
# The pool's threads outlive any dlclose.
target_link_options(tilewright PRIVATE LINKER:-z,nodelete)
