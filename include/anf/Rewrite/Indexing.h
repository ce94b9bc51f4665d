// Picks an element straight from the tuple or list that holds it.
#ifndef ANF_REWRITE_INDEXING_H
#define ANF_REWRITE_INDEXING_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// A pattern for a TupleGetItem or list_getitem with a constant index, whose sequence is built or
/// constant, perhaps behind Depends. It keeps the effects of all that it leaves out.
Outcome foldIndexing(CNode &node, Rewriter &rewriter);

} // namespace anf

#endif // ANF_REWRITE_INDEXING_H
