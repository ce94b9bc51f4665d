// flatten-tuples: pass and return the leaves of tuples.
//   @g(MakeTuple(a, MakeTuple(b, c)))  =>  @g(a, b, c)
//   return ((a, b), c)                 =>  return (a, b, c)
//   TupleGetItem(MakeTuple(a, b), 1)   =>  b
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Lowering.h"

namespace anf {

void registerFlattenTuples(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    flattenTuples(context.rewriter());
    return Error::success();
  };
  registry.addFunction("flatten-tuples",
                       "Pass and return the leaves of tuples (MindSpore's ConvertInputCNode)", run);
}

} // namespace anf
