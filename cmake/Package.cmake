# What other projects see: two targets beside the libraries, the installed tree, and its packages.
get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)
get_property(tools GLOBAL PROPERTY ANF_TOOLS)
get_property(forwarding_targets GLOBAL PROPERTY ANF_FORWARDING_TARGETS)

# anf::Headers is for plugins, and anf::anf, which is every library, for programs.
add_library(anfHeaders INTERFACE)
add_library(anf::Headers ALIAS anfHeaders)
set_target_properties(anfHeaders PROPERTIES EXPORT_NAME Headers)
target_compile_features(anfHeaders INTERFACE cxx_std_20)
target_include_directories(anfHeaders INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<BUILD_INTERFACE:${ANF_FORWARDING_HEADERS}>)
target_include_directories(anfHeaders SYSTEM INTERFACE $<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>)

add_library(anf INTERFACE)
add_library(anf::anf ALIAS anf)
target_link_libraries(anf INTERFACE ${libraries})
target_link_options(anf INTERFACE LINKER:--as-needed)

if(NOT ANF_INSTALL)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/anf)

install(TARGETS anf anfHeaders ${libraries} ${forwarding_targets} ${tools} EXPORT anf
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/anf ${ANF_FORWARDING_HEADERS}/anf TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/anf-opt
        PATTERN build EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/passes/Canonicalize ${PROJECT_SOURCE_DIR}/passes/Deploy
        DESTINATION ${CMAKE_INSTALL_DATADIR}/anf-opt/rules FILES_MATCHING PATTERN *.rules)
install(FILES ${PROJECT_SOURCE_DIR}/lib/Export/onnx.rules DESTINATION ${CMAKE_INSTALL_DATADIR}/anf-opt/rules)
install(EXPORT anf NAMESPACE anf:: FILE anfTargets.cmake DESTINATION ${config_dir})

list(TRANSFORM libraries REPLACE "^anf(.*)" "anf::\\1" OUTPUT_VARIABLE exported_libraries)
configure_file(cmake/anfConfig.cmake.in anfConfig.cmake @ONLY)
write_basic_package_version_file(anfConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/anfConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/anfConfigVersion.cmake cmake/Plugins.cmake
        DESTINATION ${config_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME anf-opt)
  set(CPACK_PACKAGE_VENDOR anf-opt)
  set(CPACK_PACKAGE_CONTACT anf-opt CACHE STRING "The maintainer that the .deb names")
  set(CPACK_PACKAGE_DESCRIPTION
      "Tools that optimise, run and compare MindIR models, and the C++ library behind them.")
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    # It is loaded at run time, where the scan for libraries does not see it.
  file(STRINGS ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h dnnl_major REGEX "define DNNL_VERSION_MAJOR")
  string(REGEX MATCH "[0-9]+" dnnl_major "${dnnl_major}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libdnnl${dnnl_major})
  # The tools need none of these; plugins and programs that embed the library do.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "cmake, make, g++, llvm-${LLVM_VERSION_MAJOR}-dev, zlib1g-dev, libzstd-dev, libprotobuf-dev, \
libgraphviz-dev")
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
