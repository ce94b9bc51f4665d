# The libraries, in order. The build fails if one includes a header of one below it.
anf_add_library(Support DEPENDS LLVMSupport Threads::Threads)
anf_add_library(IR DEPENDS anf::Support)
anf_add_library(Ops DEPENDS anf::IR ${CMAKE_DL_LIBS} UNIT_PER_FOLDER)
anf_add_library(Analysis DEPENDS anf::Ops)
anf_add_library(Formats DEPENDS anf::Ops UNIT_PER_FOLDER)
anf_add_library(MindSpore DEPENDS anf::Analysis)
anf_add_library(Interpreter DEPENDS anf::Formats anf::MindSpore)
anf_add_library(Equivalence DEPENDS anf::Interpreter)
anf_add_library(Rewrite DEPENDS anf::MindSpore)
anf_add_library(Rules DEPENDS anf::Rewrite anf::Interpreter)
anf_add_library(Transforms DEPENDS anf::Rewrite)
anf_add_library(Pass DEPENDS anf::Transforms ${CMAKE_DL_LIBS})
anf_add_library(Generate DEPENDS anf::MindSpore)
anf_add_library(Reduce DEPENDS anf::Formats)
anf_add_library(Export DEPENDS anf::Pass anf::Rules)
anf_add_library(Driver DEPENDS anf::Export anf::Equivalence)

target_include_directories(anfSupport SYSTEM PUBLIC $<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>)

# oneDNN is loaded at run time, and Eigen is only headers, so a user of the libraries needs neither.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl_version.h REQUIRED DOC "From Debian's libdnnl-dev")
find_path(EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3 REQUIRED DOC "From Debian's libeigen3-dev")
target_include_directories(anfOps SYSTEM PRIVATE ${DNNL_INCLUDE_DIR} ${EIGEN_INCLUDE_DIR})
target_compile_options(anfOps PRIVATE -ftree-vectorize)

protobuf_generate_cpp(generated_source generated_header Formats/MindIR/MindIR.proto)
target_sources(anfFormats PRIVATE ${generated_source})
set_source_files_properties(${generated_source} PROPERTIES UNITY_GROUP MindIR)
anf_make_first(anfFormats MindIR-schema ${generated_source})

# ONNX's schema gets a namespace of ours, as its own builds do, so that a program may link both.
find_file(ONNX_SCHEMA onnx/onnx.proto REQUIRED DOC "From Debian's libonnx-dev")
file(READ ${ONNX_SCHEMA} schema)
string(REPLACE "package onnx;" "package anf.onnx.schema;" schema "${schema}")
file(CONFIGURE OUTPUT ONNX.proto CONTENT "@schema@" @ONLY)
protobuf_generate_cpp(generated_source generated_header ${CMAKE_CURRENT_BINARY_DIR}/ONNX.proto)
target_sources(anfFormats PRIVATE ${generated_source})
set_source_files_properties(${generated_source} PROPERTIES UNITY_GROUP ONNX)
anf_make_first(anfFormats ONNX-schema ${generated_source})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Export/onnx.rules)
file(READ Export/onnx.rules rules)
file(CONFIGURE OUTPUT ONNXRules.inc CONTENT "R\"rules(@rules@)rules\"" @ONLY)
target_include_directories(anfExport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_path(CGRAPH_INCLUDE_DIR cgraph.h PATH_SUFFIXES graphviz REQUIRED
          DOC "Graphviz's headers, from Debian's libgraphviz-dev")
find_library(CGRAPH_LIBRARY cgraph REQUIRED)
target_include_directories(anfFormats SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${CGRAPH_INCLUDE_DIR})
# The installed package looks for Graphviz again, and only a program that reads DOT needs it.
target_link_libraries(anfFormats PRIVATE protobuf::libprotobuf-lite $<BUILD_INTERFACE:${CGRAPH_LIBRARY}>
                      $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:Graphviz::cgraph>>)
