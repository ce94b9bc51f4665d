// flatten-tuples: pass and return the leaves of tuples.
//   @g(MakeTuple(a, MakeTuple(b, c)))  =>  @g(a, b, c)
//   return ((a, b), c)                 =>  return (a, b, c)
//   TupleGetItem(MakeTuple(a, b), 1)   =>  b
#include "anf/Pass/PassRegistry.h"
#include "anf/Transforms/Lowering.h"

namespace anf {

void registerFlattenTuples(PassRegistry &registry) {
  registry.addFunction("flatten-tuples",
                       "Pass and return the leaves of tuples (MindSpore's ConvertInputCNode)",
                       flattenTuples);
}

} // namespace anf
