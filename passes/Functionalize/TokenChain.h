// Whether a graph's memory tokens order its accesses all by themselves, as an export's do.
#ifndef ANF_PASSES_FUNCTIONALIZE_TOKENCHAIN_H
#define ANF_PASSES_FUNCTIONALIZE_TOKENCHAIN_H

#include "anf/IR/Module.h"

namespace anf::pure {

/// The last token, if the graph's UpdateStates on memory form one chain, and each node that
/// `mustWait` comes after no later link than its own token. Null otherwise. A value then need not
/// pass on the token of the node that gave it, as long as the output waits for that last one.
Value *findEndOfTokenChain(ArrayRef<CNode *> nodes, function_ref<bool(const CNode &)> mustWait);

} // namespace anf::pure

#endif // ANF_PASSES_FUNCTIONALIZE_TOKENCHAIN_H
