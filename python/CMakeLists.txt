# The Python package. It is laid out in site/ just as pip installs it, so it runs from there too.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
cmake_path(GET Python_EXECUTABLE PARENT_PATH python_bin)
find_program(PATCHELF patchelf HINTS ${python_bin} REQUIRED)

set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
set(package ${site}/anf)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_custom_target(anf-python ALL)
install(DIRECTORY ${site}/ DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT python EXCLUDE_FROM_ALL
        PATTERN __pycache__ EXCLUDE)

include(Vendor.cmake)

# The one copy of the library. It binds to its own symbols, whatever other LLVM the process has.
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
add_library(anfShared SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
# Debian's static Protobuf cannot go into a shared library. This one comes first, and so is used.
target_link_libraries(anfShared PRIVATE ${protobuf_file})
_anf_link_whole(anfShared)
anf_configure_target(anfShared)
target_link_options(anfShared PRIVATE LINKER:-Bsymbolic)
set_target_properties(anfShared PROPERTIES OUTPUT_NAME anf INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${package}/lib)
anf_use_vendored(anfShared)

# Each tool as a program, and as a library that Python calls when a plugin is in Python.
get_property(tools GLOBAL PROPERTY ANF_TOOLS)
foreach(tool IN LISTS tools)
  add_executable(${tool}-program)
  add_library(${tool}-library MODULE)
  foreach(target ${tool}-program ${tool}-library)
    target_link_libraries(${target} PRIVATE ${tool}-objects anfShared)
    anf_configure_target(${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${tool} PREFIX ""
                          INSTALL_RPATH $ORIGIN/../lib RUNTIME_OUTPUT_DIRECTORY ${package}/bin
                          LIBRARY_OUTPUT_DIRECTORY ${package}/libexec)
    add_dependencies(anf-python ${target})
  endforeach()
endforeach()

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN anf NOMINSIZE NOSTRIP ${bindings})
anf_configure_target(_core)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(_core PRIVATE anf::Headers anfShared)
# Hidden copies of the library's inline variables would be other variables.
set_target_properties(_core PROPERTIES CXX_VISIBILITY_PRESET default INSTALL_RPATH $ORIGIN/lib
                      LIBRARY_OUTPUT_DIRECTORY ${package})
add_dependencies(anf-python _core)

# A sanitized module cannot be imported without its runtime.
if(NOT ANF_SANITIZE)
  nanobind_add_stub(anf-stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}
                    DEPENDS _core INCLUDE_PRIVATE)
  add_dependencies(anf-python anf-stub)
endif()

# anf_copy_tree(from to patterns...)
function(anf_copy_tree from to)
  list(TRANSFORM ARGN PREPEND ${from}/)
  file(GLOB_RECURSE files RELATIVE ${from} CONFIGURE_DEPENDS ${ARGN})
  foreach(file IN LISTS files)
    add_custom_command(OUTPUT ${to}/${file} DEPENDS ${from}/${file} VERBATIM COMMENT ""
                       COMMAND ${CMAKE_COMMAND} -E copy ${from}/${file} ${to}/${file})
    target_sources(anf-python PRIVATE ${to}/${file})
  endforeach()
endfunction()

anf_copy_tree(${CMAKE_CURRENT_SOURCE_DIR}/src ${site} *.py py.typed)
anf_copy_tree(${PROJECT_SOURCE_DIR}/include ${package}/include *.h *.def)
file(COPY ${ANF_FORWARDING_HEADERS}/anf DESTINATION ${package}/include)

# With LLVM's headers, a plugin needs only a compiler.
list(GET LLVM_INCLUDE_DIRS 0 llvm_include)
foreach(folder llvm llvm-c)
  file(REAL_PATH ${llvm_include}/${folder} ${folder}_headers)
endforeach()
file(COPY ${llvm_headers}/ADT ${llvm_headers}/Config ${llvm_headers}/Demangle ${llvm_headers}/Support
     DESTINATION ${package}/include/llvm)
file(COPY ${llvm-c_headers}/ DESTINATION ${package}/include/llvm-c FILES_MATCHING
     REGEX "/(DataTypes|Deprecated|Error|ExternC|Types)[.]h$")

get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)
get_property(forwarding_targets GLOBAL PROPERTY ANF_FORWARDING_TARGETS)
list(APPEND libraries ${forwarding_targets})
list(TRANSFORM libraries REPLACE "^anf" "")
configure_file(anfConfig.cmake.in ${package}/lib/cmake/anf/anfConfig.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${package}/lib/cmake/anf/anfConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
