# Each library depends only on those above it.
add_subdirectory(IR)
