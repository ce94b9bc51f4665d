// Takes writes in place and views out of a model (docs/passes/functionalize.md).
#ifndef ANF_REWRITE_FUNCTIONALIZE_H
#define ANF_REWRITE_FUNCTIONALIZE_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Where nothing outside the model can see the difference, a write becomes a pure operator and a
/// view a copy. Any other write is put in a form that MindSpore runs as it is meant, and reported
/// as declined. All of it is one rewrite.
void functionalize(Rewriter &rewriter);

} // namespace anf

#endif // ANF_REWRITE_FUNCTIONALIZE_H
