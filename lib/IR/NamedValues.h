// The values that have a name in a file, where all share one name space.
#ifndef ANF_LIB_IR_NAMEDVALUES_H
#define ANF_LIB_IR_NAMEDVALUES_H

#include "anf/IR/Module.h"

namespace anf {

template <typename Visit> void forEachNamedValue(const Module &module, Visit visit) {
  for (Graph &graph : module.graphs()) {
    visit(&graph);
    llvm::for_each(graph.parameters(), visit);
    for (CNode &node : graph.nodes())
      visit(&node);
  }
  llvm::for_each(module.weights(), visit);
  llvm::for_each(module.constants(), visit);
  for (Primitive *primitive : module.primitives())
    if (primitive->placement() == Primitive::Placement::Table)
      visit(primitive);
}

} // namespace anf

#endif // ANF_LIB_IR_NAMEDVALUES_H
