// simplify-tuples: do not build a tuple or a list only to take it apart, nor the reverse.
//   TupleGetItem(MakeTuple(a, b), 0)                    =>  a
//   TupleGetItem(Depend(MakeTuple(a, b), u), 0)         =>  Depend(a, u)
//   TupleGetItem((3, 4), 0)                             =>  3
//   MakeTuple(TupleGetItem(t, 0), TupleGetItem(t, 1))   =>  t, if that is all of t
// Where `b` has effects, the result is `Depend(a, b)`.
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Indexing.h"

namespace anf {

void registerSimplifyTuples(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    simplifyTuples(context.rewriter());
    return Error::success();
  };
  registry.addFunction("simplify-tuples", "Pick elements straight from the tuples that hold them",
                       run);
}

} // namespace anf
