// Keeps the waits of a graph in a form that MindSpore compiles quickly.
#ifndef ANF_LIB_TRANSFORMS_REPAIRS_THINWAITS_H
#define ANF_LIB_TRANSFORMS_REPAIRS_THINWAITS_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Thins out the waits that lead to one node by many ways. In a model with a call, MindSpore walks
/// every way, so each trip of an unrolled loop would double its time to compile.
void thinWaits(Rewriter &rewriter, Graph &graph);

} // namespace anf

#endif // ANF_LIB_TRANSFORMS_REPAIRS_THINWAITS_H
