anf_add_library(IR DEPENDS LLVMSupport)
target_include_directories(anfIR SYSTEM PUBLIC $<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>)
