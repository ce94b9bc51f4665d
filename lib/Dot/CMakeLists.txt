anf_add_library(Dot DEPENDS anf::Ops anf::Text)

find_path(CGRAPH_INCLUDE_DIR cgraph.h PATH_SUFFIXES graphviz REQUIRED
          DOC "Graphviz's headers, from Debian's libgraphviz-dev")
find_library(CGRAPH_LIBRARY cgraph REQUIRED)
target_include_directories(anfDot SYSTEM PRIVATE ${CGRAPH_INCLUDE_DIR})
# The installed package looks for the library again, on the machine where it is used.
target_link_libraries(anfDot PRIVATE $<BUILD_INTERFACE:${CGRAPH_LIBRARY}>
                      $<INSTALL_INTERFACE:Graphviz::cgraph>)
