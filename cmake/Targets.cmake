# How every library and program of the project is compiled.

function(anf_configure_target target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<BOOL:${ANF_WERROR}>:-Werror> $<$<BOOL:${ANF_ASSERTIONS}>:-UNDEBUG>
                         -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -fno-semantic-interposition)
  # GCC 12 sees overflows that cannot happen once it has inlined std::string's operators.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:
                           -Wno-restrict -Wno-stringop-overflow -Wno-array-bounds>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # Clang 19 blames us for what libstdc++ 12's stable_sort calls.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
  if(ANF_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${ANF_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${ANF_SANITIZE})
  endif()
endfunction()

# anf_make_first(library step outputs...): makes the outputs of custom commands in a target of their
# own. Within the library, the commands and all its objects would wait for the libraries that it links.
function(anf_make_first library step)
  add_custom_target(${library}-${step} DEPENDS ${ARGN})
  add_dependencies(${library} ${library}-${step})
endfunction()

# anf_add_library(Name [FOLDER path] [UNIT_PER_FOLDER] [DEPENDS targets...]): anf::Name, from every
# source under the folder, which is Name by default. A unity build compiles it as one unit.
function(anf_add_library name)
  cmake_parse_arguments(ARG UNIT_PER_FOLDER FOLDER DEPENDS ${ARGN})
  if(NOT ARG_FOLDER)
    set(ARG_FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARG_FOLDER}/*.cpp)
  add_library(anf${name} STATIC ${sources})
  if(ARG_UNIT_PER_FOLDER)
    set_target_properties(anf${name} PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS sources)
      string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" folder ${source})
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
    endforeach()
  endif()
  add_library(anf::${name} ALIAS anf${name})
  set_target_properties(anf${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(anf${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # The libraries share some headers that are not for users. The passes see only the public ones.
  if(NOT name STREQUAL Passes)
    target_include_directories(anf${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  endif()
  target_compile_features(anf${name} PUBLIC cxx_std_20)
  target_link_libraries(anf${name} PUBLIC ${ARG_DEPENDS})
  anf_configure_target(anf${name})
  set_property(GLOBAL APPEND PROPERTY ANF_LIBRARIES anf${name})

  get_property(allowed GLOBAL PROPERTY ANF_LIBRARIES)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${ARG_FOLDER}/*.h
       ${PROJECT_SOURCE_DIR}/include/anf/${name}/*.h)
  set(check ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
  add_custom_command(
    OUTPUT ${name}.layers DEPENDS ${sources} ${headers} ${check} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DALLOWED=${allowed}"
            "-DFILES=${sources};${headers}" -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.layers
    COMMENT "Checking what anf::${name} includes")
  anf_make_first(anf${name} layers ${name}.layers)
endfunction()

# anf_add_program(name SOURCES files... DEPENDS targets...)
function(anf_add_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEPENDS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_DEPENDS})
  # LLVM's package lists libraries, such as Z3, that we never call and that are slow to load.
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  anf_configure_target(${name})
endfunction()
