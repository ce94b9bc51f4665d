# The CMake functions for plugins, both in this build and in the installed package. Include it
# after finding LLVM.

# LLVM's targets are visible only in the folder that found them.
get_target_property(_anf_support LLVMSupport LOCATION)
set_property(GLOBAL PROPERTY ANF_LLVM_SUPPORT "${_anf_support}")
unset(_anf_support)

# anf_add_pass_plugin(name sources...): builds name.so, for --load-pass-plugin.
function(anf_add_pass_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  # Headers alone: a copy of the libraries would have its own table of operators.
  target_link_libraries(${name} PRIVATE anf::Headers)
endfunction()

# Links all of anf and of LLVM Support into a program or a shared library.
function(_anf_link_whole program)
  get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)
  list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)

  # Without the members that would make the program load Z3, zlib and zstd.
  get_property(support GLOBAL PROPERTY ANF_LLVM_SUPPORT)
  set(trimmed ${CMAKE_CURRENT_BINARY_DIR}/${program}-LLVMSupport.a)
  add_custom_command(
    OUTPUT ${trimmed} DEPENDS ${support} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${support} ${trimmed}
    COMMAND ${CMAKE_AR} ds ${trimmed} Z3Solver.cpp.o Compression.cpp.o CRC.cpp.o)
  target_sources(${program} PRIVATE ${trimmed})

  target_link_libraries(${program} PRIVATE ${libraries})
  # Protobuf stays hidden, so that a plugin may bring its own.
  target_link_options(${program} PRIVATE LINKER:--as-needed LINKER:--exclude-libs,libprotobuf-lite.a
                      LINKER:--whole-archive ${archives} ${trimmed} LINKER:--no-whole-archive)
  set_property(TARGET ${program} APPEND PROPERTY LINK_DEPENDS ${trimmed})
endfunction()

# anf_enable_plugins(program): links all of anf and of LLVM Support into a program, and exports
# them to the plugins that it loads. Shared libraries would take longer to load than a small model
# takes to optimise.
function(anf_enable_plugins program)
  _anf_link_whole(${program})
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
endfunction()
