// Lets code that prints be computed a second time, without printing again.
#ifndef ANF_LIB_TRANSFORMS_GRADIENT_SILENCER_H
#define ANF_LIB_TRANSFORMS_GRADIENT_SILENCER_H

#include "anf/Rewrite/Rewriter.h"

namespace anf::gradient {

class Silencer {
public:
  /// For a module whose graphs capture nothing.
  Silencer(Rewriter &rewriter, EffectAnalysis &effects);

  /// Whether the graph does no more than read and print.
  bool mayRunAgain(const Graph &graph) const { return MayRunAgain.lookup(&graph); }
  /// Takes the Prints out of a new graph, and has it call silent copies of the graphs that print.
  void silence(Graph &graph);

private:
  Rewriter &TheRewriter;
  GraphMap<bool> MayRunAgain;
  GraphMap<bool> Prints;
  GraphMap<Graph *> Copies;
};

} // namespace anf::gradient

#endif // ANF_LIB_TRANSFORMS_GRADIENT_SILENCER_H
