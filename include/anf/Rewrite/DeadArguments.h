// Finds the parameters and the elements of results that nothing needs, and drops them.
#ifndef ANF_REWRITE_DEADARGUMENTS_H
#define ANF_REWRITE_DEADARGUMENTS_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Assumes that each is dead until something needs it, so a value that only feeds itself around a
/// loop goes too. One that is the only path to an effect stays. The module must have no dead code.
/// All of it is one rewrite, since each drop may rest on the others. Returns whether any was made.
bool removeDeadArguments(Rewriter &rewriter);

} // namespace anf

#endif // ANF_REWRITE_DEADARGUMENTS_H
