// Lambda lifting, in time linear in the parameters and arguments that it adds.
#include "anf/MindSpore/GraphFlags.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace anf {

/// Each free variable of a graph, and the parameter that takes its place.
using Lifted = llvm::MapVector<Value *, Parameter *>;

/// A graph needs what it captures, and what the lifted graphs that it names need from outside it.
static llvm::MapVector<Graph *, Lifted> findFreeVariables(Module &module,
                                                          function_ref<bool(Graph &)> shouldLift) {
  llvm::MapVector<Graph *, Lifted> needs;
  GraphMap<std::optional<bool>> accepted(module);
  SmallVector<std::pair<Graph *, Value *>> pending;
  // MindSpore lets a graph read a weight that it captures, but not pass it on. So a weight stays
  // where it is if lifting it would make a graph that is not lifted do that.
  llvm::SmallPtrSet<Value *, 4> stranded;
  for (Graph &graph : module.graphs()) {
    graph.forEachUse([&](Use &use) {
      if (use.isCapture())
        pending.emplace_back(&graph, use.get());
      for (bool isInherited = false; !pending.empty(); isInherited = true) {
        auto [user, value] = pending.pop_back_val();
        if (user == value->graph())
          continue;
        if (!accepted[user])
          accepted[user] = shouldLift(*user);
        if (!*accepted[user] && isInherited && isa<Weight>(value))
          stranded.insert(value);
        if (*accepted[user] && needs[user].insert({value, nullptr}).second)
          for (Use &mention : user->uses())
            pending.emplace_back(&mention.graph(), value);
      }
    });
  }
  needs.remove_if([&](auto &entry) {
    entry.second.remove_if([&](auto &variable) { return stranded.contains(variable.first); });
    return entry.second.empty();
  });
  return needs;
}

/// Returns the free variables in the order of their new parameters.
static SmallVector<Value *> addParameters(Graph &graph, Lifted &lifted) {
  SmallVector<Value *> order(llvm::make_first_range(lifted));
  std::stable_partition(order.begin(), order.end(), [](Value *value) { return !isMonad(value); });
  SmallVector<Parameter *> original(graph.parameters().begin(), graph.parameters().end());
  SmallVector<Parameter *> parameters;
  for (Value *value : order) {
    parameters.push_back(lifted[value] = graph.addParameter());
    nameLocally(*parameters.back(), *value);
    parameters.back()->copyTypeFrom(*value);
  }
  llvm::append_range(parameters, original);
  graph.setParameters(parameters);
  return order;
}

static void bindAtEachUse(Rewriter &rewriter, Graph &graph, ArrayRef<Value *> captured) {
  // A node may name the graph twice, and inserting operands moves its uses. So the mentions that
  // need a Partial are settled first, and the nodes that take the arguments themselves after.
  SmallVector<Use *> mentions(llvm::make_pointer_range(graph.uses()));
  SmallVector<std::pair<CNode *, unsigned>> direct;
  for (Use *use : mentions) {
    CNode *user = use->user();
    rewriter.markUnsorted(use->graph());
    bool takesArguments =
        user &&
        (use->isCallee() || (use->operandNumber() == 1 && (user->builtin() == Builtin::Partial ||
                                                           user->builtin() == Builtin::Call)));
    if (takesArguments) {
      direct.emplace_back(user, use->operandNumber());
    } else {
      rewriter.insertAt(use->graph(), user);
      use->set(rewriter.partial(&graph, captured));
    }
  }
  for (auto [user, position] : direct) {
    SmallVector<Value *> args = user->args().vector();
    args.insert(args.begin() + position, captured.begin(), captured.end());
    user->setOperands(user->callee(), args);
  }
}

size_t liftCaptures(Rewriter &rewriter, function_ref<bool(Graph &)> shouldLift) {
  removeDeadCode(rewriter);
  if (!rewriter.mayRewrite())
    return 0;
  auto mayLift = [&](Graph &graph) {
    if (!isSealed(graph) && llvm::none_of(graph.uses(), isInSealedGraph))
      return shouldLift(graph);
    (void)rewriter.decline(graph, "it is a fused kernel, or is named in one");
    return false;
  };
  llvm::MapVector<Graph *, Lifted> needs = findFreeVariables(rewriter.module(), mayLift);
  InsertionGuard guard(rewriter);
  for (auto &[graph, lifted] : needs)
    bindAtEachUse(rewriter, *graph, addParameters(*graph, lifted));
  for (auto &entry : needs)
    entry.first->forEachUse([&](Use &use) {
      if (Parameter *parameter = entry.second.lookup(use.get()))
        use.set(parameter);
    });
  rewriter.sortMarkedGraphs();
  if (!needs.empty())
    rewriter.applied(rewriter.module().main(), "sweeps that lifted captures");
  rewriter.count("graphs closed", needs.size());
  return needs.size();
}

} // namespace anf
