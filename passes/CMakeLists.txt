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

# The text of each Name/*.rules goes into the library, as the entries of NameRules.inc.
file(GLOB rule_files CONFIGURE_DEPENDS */*.rules)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rule_files})
foreach(file IN LISTS rule_files)
  string(REGEX MATCH "([^/]+)/([^/]+)$" match ${file})
  file(READ ${file} text)
  string(APPEND ${CMAKE_MATCH_1}_rules "{\"${CMAKE_MATCH_2}\", R\"rules(${text})rules\"},\n")
  list(APPEND rule_folders ${CMAKE_MATCH_1})
endforeach()
list(REMOVE_DUPLICATES rule_folders)
foreach(folder IN LISTS rule_folders)
  file(CONFIGURE OUTPUT ${folder}Rules.inc CONTENT "@${folder}_rules@" @ONLY)
endforeach()

anf_add_library(Passes FOLDER ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS anf::Pass anf::Rules)
target_sources(anfPasses PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/Passes.cpp)
target_include_directories(anfPasses PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
