// create-partial-cnode: name a graph only as the target of a Partial.
//   @g(a)              =>  Partial(@g, a)()
//   Switch(c, @t, @f)  =>  Switch(c, Partial(@t), Partial(@f))
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Lowering.h"

namespace anf {

void registerCreatePartialCNode(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    createPartialCNodes(context.rewriter());
    return Error::success();
  };
  registry.addFunction("create-partial-cnode",
                       "Name graphs only in Partials (MindSpore's CreatePartialCnode)", run);
}

} // namespace anf
