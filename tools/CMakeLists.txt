# One program for each anf-*.cpp, with the sources in the folder of that name if there is one.
get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)
file(GLOB mains CONFIGURE_DEPENDS anf-*.cpp)
foreach(main IN LISTS mains)
  get_filename_component(tool ${main} NAME_WE)
  file(GLOB parts CONFIGURE_DEPENDS ${tool}/*.cpp)
  anf_add_program(${tool} SOURCES ${main} ${parts} DEPENDS ${libraries})
  add_executable(anf::${tool} ALIAS ${tool})
  set_property(GLOBAL APPEND PROPERTY ANF_TOOLS ${tool})
endforeach()

find_library(MINIZIP_LIBRARY minizip REQUIRED DOC "From Debian's libminizip-dev")
target_link_libraries(anf-run PRIVATE ${MINIZIP_LIBRARY})

foreach(tool anf-opt anf-run anf-diff)
  anf_enable_plugins(${tool})
endforeach()
