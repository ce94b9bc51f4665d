// The attributes that make a graph the body of a fused kernel.
#ifndef ANF_LIB_REWRITE_SEALINGFLAGS_H
#define ANF_LIB_REWRITE_SEALINGFLAGS_H

#include "llvm/ADT/StringRef.h"

namespace anf {

inline constexpr llvm::StringLiteral SealingFlags[] = {"graph_kernel", "kernel_packet_node"};

} // namespace anf

#endif // ANF_LIB_REWRITE_SEALINGFLAGS_H
