anf_add_library(IR DEPENDS LLVMSupport Threads::Threads)
target_include_directories(anfIR SYSTEM PUBLIC $<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>)
