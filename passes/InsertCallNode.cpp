// insert-call-node: make every callee a primitive. MindSpore cannot run the result.
//   @g(a)  =>  call(Partial(@g, a))
//   f(a)   =>  call(f, a)
#include "anf/Pass/PassRegistry.h"
#include "anf/Transforms/Lowering.h"

namespace anf {

void registerInsertCallNode(PassRegistry &registry) {
  registry.addFunction("insert-call-node",
                       "Make every call a 'call' operator (MindSpore's InsertCallNode)",
                       insertCallNodes, PassInfo::Lowers);
}

} // namespace anf
