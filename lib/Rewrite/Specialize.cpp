#include "anf/Rewrite/Specialize.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/Rewrite/Cloner.h"

namespace anf {

void absorbCallee(Graph &wrapper, CNode &call, Inliner &inliner) {
  Graph &callee = *calledGraph(call);
  wrapper.setAttributes(callee.attributes());
  wrapper.setNotes(callee.notes());
  if (Inliner::wouldMove(call)) {
    wrapper.takeName(callee);
    for (Parameter *old : callee.parameters())
      if (Value *arg = call.arg(old->index()); isa<Parameter>(arg) && arg->graph() == &wrapper)
        arg->takeName(*old);
  }
  inliner.inlineCall(call);
}

Outcome Specializer::specialize(CNode &call, function_ref<bool(Constant &)> isKnownConstant) {
  Graph *callee = calledGraph(call);
  if (!callee || call.numArgs() != callee->numParameters())
    return Outcome::noMatch();
  Recipe recipe({.isKnownConstant = isKnownConstant});
  SmallVector<unsigned> positions;
  for (Parameter *parameter : callee->parameters())
    positions.push_back(recipe.add(call.arg(parameter->index()), parameter));
  if (!recipe.hasStructure())
    return Outcome::noMatch();
  if (inlinePolicy(*callee) == InlinePolicy::Sealed)
    return TheRewriter.decline(call, "the callee is a fused kernel");
  // Recursion that wraps its closure in another on each trip would need a version for each.
  constexpr unsigned deepestInRecursion = 4;
  auto &calls = TheRewriter.analysis<CallGraph>();
  if (calls.isRecursive(callee) && recipe.depth() > deepestInRecursion)
    return TheRewriter.decline(call, "the closures nest too deeply for a recursive callee");

  std::vector<uint32_t> key = recipe.key();
  key.push_back(callee->id());
  Graph *&version = Versions[key];
  CNode *inner = nullptr;
  if (!version || version->isErased()) {
    if (const char *reason = TheInliner.whyNotPlace(call))
      return TheRewriter.decline(call, reason);
    version = createGraphLike(TheRewriter, *callee);
    recipe.addParameters(*version);
    TheRewriter.insertAtEnd(*version);
    SmallVector<Value *> args;
    for (unsigned position : positions)
      args.push_back(recipe.rebuild(position, TheRewriter));
    inner = TheRewriter.apply(callee, args);
    version->setOutput(inner);
  }
  SmallVector<Value *> dropped(recipe.bypassed().begin(), recipe.bypassed().end());
  llvm::append_range(dropped, resolve(call.callee()).bypassed);
  TheRewriter.retarget(call, version, recipe.leafValues(), dropped);
  if (inner)
    absorbCallee(*version, *inner, TheInliner);
  return Outcome::changed("calls specialised");
}

} // namespace anf
