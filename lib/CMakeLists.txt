# Each library depends only on those above it.
add_subdirectory(IR)
add_subdirectory(MindIR)
add_subdirectory(Ops)
add_subdirectory(File)
add_subdirectory(Generate)
