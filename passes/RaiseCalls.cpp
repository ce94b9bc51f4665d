// raise-calls: undo insert-call-node.
//   call(Partial(@g, a))  =>  @g(a)
//   call(f, a)            =>  f(a)
#include "anf/Pass/PassRegistry.h"
#include "anf/Transforms/Lowering.h"

namespace anf {

void registerRaiseCalls(PassRegistry &registry) {
  registry.addFunction("raise-calls", "Turn 'call' operators back into calls that MindSpore runs",
                       raiseCalls);
}

} // namespace anf
