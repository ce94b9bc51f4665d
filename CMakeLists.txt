cmake_minimum_required(VERSION 3.25)
# LLVM's package probes the C compiler.
project(anf VERSION 0.1.0 DESCRIPTION "Graph transformations for MindIR" LANGUAGES C CXX)

option(ANF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ANF_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ANF_ASSERTIONS "Keep assertions in optimised builds" OFF)
option(ANF_WERROR "Treat compiler warnings as errors" OFF)
set(ANF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(ANF_CORPUS "${PROJECT_SOURCE_DIR}/../shared/corpus" CACHE PATH
    "Models from MindSpore's repositories. The tests that need them are skipped without it")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Debian keeps each LLVM release under a prefix of its own.
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19 /usr/lib/llvm-14)
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION}")
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

include(lib/Targets.cmake)
add_subdirectory(lib)
add_subdirectory(passes)
add_subdirectory(tools)
if(ANF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(ANF_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
