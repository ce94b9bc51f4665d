# One program for each anf-*.cpp.
get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)
file(GLOB mains CONFIGURE_DEPENDS anf-*.cpp)
foreach(main IN LISTS mains)
  get_filename_component(tool ${main} NAME_WE)
  anf_add_program(${tool} SOURCES ${main} DEPENDS ${libraries})
endforeach()
