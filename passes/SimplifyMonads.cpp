// simplify-monads: remove the waiting that orders nothing.
//   Depend(x, y), UpdateState(x, y)         =>  x, if y has no effect that x does not wait for
//   UpdateState(u, MakeTuple(a, unused))    =>  UpdateState(u, a)
//   Depend(Depend(x, u1), u2)               =>  Depend(x, u2), if u2 comes after u1
//   Load(Mul(a, b), u)                      =>  Mul(a, b), if nothing writes it
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Dependencies.h"

namespace anf {

void registerSimplifyMonads(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    simplifyMonads(context.rewriter());
    return Error::success();
  };
  registry.addFunction("simplify-monads",
                       "Remove the Depends, UpdateStates and Loads that order nothing", run,
                       PassInfo::Settles);
}

} // namespace anf
