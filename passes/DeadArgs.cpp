// dead-args: drop the parameters, and the elements of tuple results, that nothing needs.
//   @f(a, b), where @f only passes b on to itself  =>  @f(a)
//   TupleGetItem(@g(), 1), in every caller of @g   =>  @g(), which returns just that element
// The arms of a Switch change together, and a graph that escapes keeps its signature.
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadArguments.h"
#include "anf/Rewrite/DeadCode.h"

namespace anf {

void registerDeadArgs(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    // A dead use would look like a need, or like an escape.
    repeatOnLiveCode(context.rewriter(), [&] { return removeDeadArguments(context.rewriter()); });
    return Error::success();
  };
  registry.addFunction("dead-args", "Drop unused parameters and unused elements of results", run,
                       PassInfo::Settles);
}

} // namespace anf
