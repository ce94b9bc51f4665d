// Removes what the model's output does not reach.
#ifndef ANF_REWRITE_DEADCODE_H
#define ANF_REWRITE_DEADCODE_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Erases dead nodes, unreachable graphs, and unused constants and primitives, and counts them.
/// Parameters and weights stay. A dead node never runs, whatever its effects, so this is always
/// right. It counts as one rewrite, and costs nothing if the module is unchanged since the last.
void removeDeadCode(Rewriter &rewriter);

/// `repeatWhileChanging`, for a sweep that counts uses: each round starts with no dead code.
void repeatOnLiveCode(Rewriter &rewriter, function_ref<bool()> sweep);

} // namespace anf

#endif // ANF_REWRITE_DEADCODE_H
