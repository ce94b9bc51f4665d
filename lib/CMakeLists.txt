# Each library depends only on those above it.
add_subdirectory(IR)
add_subdirectory(Ops)
