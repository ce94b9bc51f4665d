// The release. The build reads it from here.
#ifndef ANF_VERSION_H
#define ANF_VERSION_H

#include "llvm/Config/llvm-config.h"

#define ANF_VERSION "0.1.1"

#define ANF_QUOTE(token) #token
#define ANF_QUOTE_VALUE(macro) ANF_QUOTE(macro)

/// What a plugin and a tool must have in common. The layout of our classes may change with any
/// release, and that of LLVM's with any major one.
#define ANF_PLUGIN_ABI "anf " ANF_VERSION " with LLVM " ANF_QUOTE_VALUE(LLVM_VERSION_MAJOR)

#endif // ANF_VERSION_H
