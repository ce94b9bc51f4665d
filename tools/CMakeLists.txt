# One program for each anf-*.cpp, with the sources in the folder of that name if there is one.
get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)
find_library(MINIZIP_ARCHIVE libminizip.a REQUIRED DOC "From Debian's libminizip-dev")
find_package(ZLIB REQUIRED GLOBAL)

file(GLOB mains CONFIGURE_DEPENDS anf-*.cpp)
foreach(main IN LISTS mains)
  get_filename_component(tool ${main} NAME_WE)
  file(GLOB parts CONFIGURE_DEPENDS ${tool}/*.cpp)
  # The wheel links the same objects to its shared library.
  add_library(${tool}-objects OBJECT ${main} ${parts})
  target_link_libraries(${tool}-objects PRIVATE anf::Headers)
  anf_configure_target(${tool}-objects)
  anf_add_program(${tool} DEPENDS ${tool}-objects ${libraries})
  add_executable(anf::${tool} ALIAS ${tool})
  set_property(GLOBAL APPEND PROPERTY ANF_TOOLS ${tool})
endforeach()

target_link_libraries(anf-run-objects PUBLIC ${MINIZIP_ARCHIVE} ZLIB::ZLIB)

foreach(tool anf-opt anf-run anf-diff)
  anf_enable_plugins(${tool})
endforeach()
