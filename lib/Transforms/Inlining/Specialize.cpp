#include "anf/Transforms/Specialize.h"

#include "EndlessLoops.h"
#include "Rewrite/CopyHistory.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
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

static const char *whyNotCopyBound(CNode &partial, Graph &target, Inliner &inliner) {
  if (&target == partial.graph() || target.isMain())
    return "the callee is recursive";
  if (const char *reason = inliner.whyNotCopy(target))
    return reason;
  bool isInside = llvm::is_contained(nestedGraphs(target), partial.graph());
  return isInside ? "the callee is recursive" : nullptr;
}

/// Leaves are passed as often as they occur, so that more calls can share a version. But where each
/// closure in a chain holds the one before twice, their number would double at every link.
static Recipe makeRecipe(ValueRange given, Graph &callee, ConstantFilter isKnownConstant,
                         SmallVectorImpl<unsigned> &positions) {
  auto make = [&](bool shareLeaves) {
    Recipe recipe({shareLeaves, isKnownConstant});
    positions.clear();
    for (unsigned i = 0; i < given.size(); ++i)
      positions.push_back(recipe.add(given[i], callee.parameter(i)));
    return recipe;
  };
  constexpr size_t few = 64;
  Recipe recipe = make(false);
  if (recipe.numLeaves() <= given.size() + few)
    return recipe;
  return make(recipe.numLeaves() > 2 * make(true).numLeaves() + few);
}

const char *Specializer::whyEndless(CNode &site, Graph &callee, ArrayRef<Parameter *> functions) {
  if (TheRewriter.analyses().getLasting<CopyHistory>().breedsCopies(callee, *site.graph()))
    return "each version of the callee has asked for another";
  auto &calls = TheRewriter.analysis<CallGraph>();
  if (!calls.isRecursive(&callee))
    return nullptr;
  if (!PassingOwnClosure.contains(&callee) && passesOwnClosure(callee, calls))
    PassingOwnClosure.insert(&callee);
  auto isWrapped = [&](Parameter *function) { return getsItselfWrapped(*function, calls); };
  if (PassingOwnClosure.contains(&callee) || llvm::any_of(functions, isWrapped))
    return "each version of the loop would pass itself a new closure";
  return nullptr;
}

Outcome Specializer::specialize(CNode &site, ConstantFilter isKnownConstant) {
  auto partial = PartialView::match(&site);
  Graph *callee = partial ? dyn_cast<Graph>(partial->target()) : calledGraph(site);
  ValueRange given = partial ? partial->boundArgs() : site.args();
  if (!callee || (!partial && given.size() != callee->numParameters()))
    return Outcome::noMatch();
  SmallVector<unsigned> positions;
  Recipe recipe = makeRecipe(given, *callee, isKnownConstant, positions);
  if (!recipe.hasStructure())
    return Outcome::noMatch();
  if (isSealed(*callee))
    return TheRewriter.decline(site, "the callee is a fused kernel");

  std::vector<uint32_t> key = recipe.key();
  key.push_back(given.size());
  key.push_back(callee->id());
  Graph *&version = Versions[key];
  CNode *inner = nullptr;
  if (!version || version->isErased()) {
    SmallVector<Parameter *> functions;
    for (unsigned i = 0; i < given.size(); ++i)
      if (!recipe.isLeaf(positions[i]) && mayHoldFunction(given[i]))
        functions.push_back(callee->parameter(i));
    const char *reason = whyEndless(site, *callee, functions);
    if (!reason)
      reason = partial ? whyNotCopyBound(site, *callee, TheInliner) : TheInliner.whyNotPlace(site);
    if (!reason && !TheInliner.spend(recipe.numLeaves() / Inliner::OperandsPerNode))
      reason = "the new parameters would pass the growth budget";
    if (reason)
      return TheRewriter.decline(site, reason);
    TheRewriter.insertBefore(site);
    version = createGraphLike(TheRewriter, *callee);
    recipe.addParameters(*version);
    TheRewriter.insertAtEnd(*version);
    SmallVector<Value *> args;
    for (unsigned position : positions)
      args.push_back(recipe.rebuild(position, TheRewriter));
    for (Parameter *unbound : callee->parameters().drop_front(given.size()))
      args.push_back(copyParameter(*version, *unbound));
    inner = TheRewriter.apply(callee, args);
    version->setOutput(inner);
  }
  SmallVector<Value *> dropped(recipe.bypassed().begin(), recipe.bypassed().end());
  SmallVector<Value *> leaves = recipe.leafValues();
  if (partial)
    leaves.insert(leaves.begin(), version);
  else
    llvm::append_range(dropped, resolve(site.callee()).bypassed);
  TheRewriter.retarget(site, partial ? site.callee() : version, leaves, dropped);
  if (inner)
    absorbCallee(*version, *inner, TheInliner);
  return partial ? Outcome::changed("Partials specialised") : Outcome::changed("calls specialised");
}

} // namespace anf
