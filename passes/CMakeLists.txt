# Each Name.cpp, or folder Name, is one pass, and defines `void anf::registerName(PassRegistry &)`.
# The passes see only the public headers, just as plugins do.
file(GLOB passes CONFIGURE_DEPENDS *)
list(FILTER passes INCLUDE REGEX "/[A-Za-z0-9]+(\\.cpp)?$")
foreach(pass IN LISTS passes)
  get_filename_component(name ${pass} NAME_WE)
  string(APPEND declarations "void register${name}(PassRegistry &registry);\n")
  string(APPEND calls "  register${name}(registry);\n")
endforeach()
configure_file(Passes.cpp.in Passes.cpp @ONLY)

anf_add_library(Passes FOLDER ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS anf::Pass)
target_sources(anfPasses PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/Passes.cpp)
