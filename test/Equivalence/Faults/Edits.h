// What the faults share. Each lists the edits that it could make, and one of them is made.
#ifndef ANF_TEST_EQUIVALENCE_EDITS_H
#define ANF_TEST_EQUIVALENCE_EDITS_H

#include "Faults.h"

#include "anf/Ops/Operator.h"

namespace anf {

using Edits = std::vector<std::function<void()>>;

/// Returns false if `find` offers no edit for any node, or the one chosen makes a cycle.
bool makeOneEdit(Module &module, std::mt19937_64 &random,
                 function_ref<void(CNode &, Edits &)> find);

bool hasEffect(const Value *value, Effects effect);
/// Whether it is an operator that writes its first operand, and takes a token last.
bool isWrite(const Value *value);
inline Value *tokenOf(const CNode &node) { return node.arg(node.numArgs() - 1); }

/// Cuts the edges by which tokens wait for a Load, or its like, and for its readers.
void detach(CNode &load);

} // namespace anf

#endif // ANF_TEST_EQUIVALENCE_EDITS_H
