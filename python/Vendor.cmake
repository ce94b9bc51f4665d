# Copies the shared libraries that a bare machine lacks into the package, under names of our own.
# A process has one library of each name, and MindSpore brings its own oneDNN and OpenMP.
find_library(DNNL_LIBRARY dnnl REQUIRED)
file(REAL_PATH ${CGRAPH_LIBRARY} cgraph_file)
file(REAL_PATH ${DNNL_LIBRARY} dnnl_file)

find_library(PROTOBUF_LITE_SHARED libprotobuf-lite.so REQUIRED)
file(REAL_PATH ${PROTOBUF_LITE_SHARED} protobuf_file)

# Protobuf's symbols get a prefix too, or a release that another package made global would be used.
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only --format=just-symbols ${protobuf_file}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]*6google8protobuf[^\n]*" symbols "${symbols}")
list(TRANSFORM symbols REPLACE ".+" "\\0 anf\\0\n")
string(JOIN "" symbols ${symbols})
file(CONFIGURE OUTPUT symbols.txt CONTENT "${symbols}")
set(prefixing --rename-dynamic-symbols ${CMAKE_CURRENT_BINARY_DIR}/symbols.txt)

set(everywhere "^(ld-linux|lib(c|m|z|dl|rt|pthread|gcc_s|stdc[+][+])[.])")
set(pending ${cgraph_file} ${dnnl_file} ${protobuf_file})
set(vendored_files "")
set(renaming "")
while(pending)
  list(POP_FRONT pending file)
  execute_process(COMMAND ${PATCHELF} --print-soname ${file} OUTPUT_VARIABLE soname
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(soname IN_LIST renaming)
    continue()
  endif()
  string(REGEX REPLACE "^lib([^.]+).*" "libanf-\\1.so" name ${soname})
  list(APPEND renaming --replace-needed ${soname} ${name})
  list(APPEND vendored_files "${file}=${name}")

  execute_process(COMMAND ldd ${file} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "=> /[^ ]+" needed "${listing}")
  list(TRANSFORM needed REPLACE "^=> " "")
  foreach(path IN LISTS needed)
    cmake_path(GET path FILENAME filename)
    if(NOT filename MATCHES ${everywhere})
      file(REAL_PATH ${path} path)
      list(APPEND pending ${path})
    endif()
  endforeach()
endwhile()

set(vendored "")
foreach(entry IN LISTS vendored_files)
  string(REGEX MATCH "(.*)=(.*)" entry ${entry})
  set(copy ${package}/lib/${CMAKE_MATCH_2})
  add_custom_command(
    OUTPUT ${copy} DEPENDS ${CMAKE_MATCH_1} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_MATCH_1} ${copy}
    COMMAND ${PATCHELF} --set-soname ${CMAKE_MATCH_2} ${copy}
    COMMAND ${PATCHELF} ${renaming} ${copy}
    COMMAND ${PATCHELF} ${prefixing} ${copy}
    COMMAND ${PATCHELF} --set-rpath $ORIGIN ${copy})
  list(APPEND vendored ${copy})
endforeach()
add_custom_target(anf-vendored DEPENDS ${vendored})

function(anf_use_vendored target)
  add_dependencies(${target} anf-vendored)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
                     COMMAND ${PATCHELF} ${renaming} $<TARGET_FILE:${target}>
                     COMMAND ${PATCHELF} ${prefixing} $<TARGET_FILE:${target}>)
endfunction()

# The terms of all that the package has from others, where Debian keeps them.
foreach(name libcgraph6 libdnnl2 libeigen3-dev libgomp1 libminizip-dev libonnx-dev libprotobuf-dev
        llvm-${LLVM_VERSION_MAJOR}-dev ocl-icd-libopencl1)
  if(EXISTS /usr/share/doc/${name}/copyright)
    configure_file(/usr/share/doc/${name}/copyright ${package}/licenses/${name}.txt COPYONLY)
  endif()
endforeach()
