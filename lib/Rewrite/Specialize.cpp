#include "anf/Rewrite/Specialize.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Rewrite/Cloner.h"

#include "llvm/ADT/SetVector.h"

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

/// Whether a graph that is nested in `loop` may go round it as an argument. Each version of the
/// loop would have its own copy of that graph to pass, and so would need yet another version.
static bool passesOwnClosure(Graph &loop, const CallGraph &calls) {
  llvm::SmallSetVector<Value *, 8> holders;
  for (Graph *nested : nestedGraphs(loop))
    holders.insert(nested);
  for (size_t next = 0; next < holders.size(); ++next) {
    for (Use &use : holders[next]->uses()) {
      CNode *user = use.user();
      if (!user || use.isCallee())
        continue;
      auto partial = PartialView::match(user);
      Value *receiver = partial ? partial->target() : calledValue(*user);
      if (receiver && receiver != use.get()) {
        auto *graph = dyn_cast<Graph>(resolve(receiver).target);
        if (!graph || calls.inSameCycle(graph, &loop))
          return true;
      }
      if (!calledValue(*user) && mayHoldFunction(user))
        holders.insert(user);
    }
  }
  return false;
}

Outcome Specializer::specialize(CNode &site, ConstantFilter isKnownConstant) {
  auto partial = PartialView::match(&site);
  Graph *callee = partial ? dyn_cast<Graph>(partial->target()) : calledGraph(site);
  ValueRange given = partial ? partial->boundArgs() : site.args();
  if (!callee || (!partial && given.size() != callee->numParameters()))
    return Outcome::noMatch();
  Recipe recipe({.isKnownConstant = isKnownConstant});
  SmallVector<unsigned> positions;
  for (unsigned i = 0; i < given.size(); ++i)
    positions.push_back(recipe.add(given[i], callee->parameter(i)));
  if (!recipe.hasStructure())
    return Outcome::noMatch();
  if (inlinePolicy(*callee) == InlinePolicy::Sealed)
    return TheRewriter.decline(site, "the callee is a fused kernel");
  // Recursion that wraps its closure in another on each trip would need a version for each.
  constexpr unsigned deepestInRecursion = 4;
  auto &calls = TheRewriter.analysis<CallGraph>();
  if (calls.isRecursive(callee) && recipe.depth() > deepestInRecursion)
    return TheRewriter.decline(site, "the closures nest too deeply for a recursive callee");

  std::vector<uint32_t> key = recipe.key();
  key.push_back(given.size());
  key.push_back(callee->id());
  Graph *&version = Versions[key];
  CNode *inner = nullptr;
  if (!version || version->isErased()) {
    if (calls.isRecursive(callee) &&
        (Endless.contains(callee) || passesOwnClosure(*callee, calls))) {
      Endless.insert(callee);
      return TheRewriter.decline(site, "each version of the loop would pass itself a new closure");
    }
    if (const char *reason =
            partial ? whyNotCopyBound(site, *callee, TheInliner) : TheInliner.whyNotPlace(site))
      return TheRewriter.decline(site, reason);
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
