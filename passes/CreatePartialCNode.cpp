// create-partial-cnode: name a graph only as the target of a Partial.
//   @g(a)              =>  Partial(@g, a)()
//   Switch(c, @t, @f)  =>  Switch(c, Partial(@t), Partial(@f))
#include "anf/Pass/PassRegistry.h"
#include "anf/Transforms/Lowering.h"

namespace anf {

void registerCreatePartialCNode(PassRegistry &registry) {
  registry.addFunction("create-partial-cnode",
                       "Name graphs only in Partials (MindSpore's CreatePartialCnode)",
                       createPartialCNodes);
}

} // namespace anf
