// raise-calls: undo insert-call-node.
//   call(Partial(@g, a))  =>  @g(a)
//   call(f, a)            =>  f(a)
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Lowering.h"

namespace anf {

void registerRaiseCalls(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    raiseCalls(context.rewriter());
    return Error::success();
  };
  registry.addFunction("raise-calls", "Turn 'call' operators back into calls that MindSpore runs",
                       run);
}

} // namespace anf
