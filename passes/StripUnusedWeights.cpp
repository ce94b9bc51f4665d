// strip-unused-weights: remove the weights that the model's output does not reach.
// A checkpoint may still list them, so this is done only when asked for.
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadCode.h"

#include "llvm/ADT/StringSet.h"

namespace anf {
namespace {

void collectRefKeys(const Type &type, llvm::StringSet<> &keys) {
  if (std::optional<StringRef> key = type.refKey())
    keys.insert(*key);
  for (const Type &element : type.elements())
    collectRefKeys(element, keys);
}

Error runStripUnusedWeights(PassContext &context) {
  Rewriter &rewriter = context.rewriter();
  Module &module = context.module();
  removeDeadCode(rewriter);
  // MindSpore's loader binds a parameter whose type has a key to the weight of that key.
  llvm::StringSet<> boundKeys;
  for (Graph &graph : module.graphs())
    for (Parameter *parameter : graph.parameters())
      collectRefKeys(parameter->type(), boundKeys);

  module.eraseUnusedWeights([&](Weight &weight) {
    if (boundKeys.contains(weight.key())) {
      (void)rewriter.decline(weight, "the type of a parameter names it");
      return false;
    }
    if (!rewriter.mayRewrite())
      return false;
    rewriter.applied(weight, "weights removed");
    return true;
  });
  return Error::success();
}

} // namespace

void registerStripUnusedWeights(PassRegistry &registry) {
  registry.addFunction("strip-unused-weights", "Remove the weights that nothing uses",
                       runStripUnusedWeights);
}

} // namespace anf
