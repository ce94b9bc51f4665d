// An export does not say where `s = Tensor(0)` stood. But if `s` is only ever updated by `s += x`,
// every later use goes through the result of that, so the constant itself is used only between its
// definition and the first update.
#include "WrittenConstants.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/IR/Dominators.h"
#include "anf/Ops/Operator.h"

namespace anf::memory {

static bool isOnlyWaitedFor(const Use &use) {
  auto waits = [](const Use &wait) {
    return wait.user() && wait.operandNumber() > 1 &&
           (DependView::match(wait.user()) || UpdateStateView::match(wait.user()));
  };
  return waits(use) ||
         (use.user() && SequenceView::match(use.user()) && llvm::all_of(use.user()->uses(), waits));
}

/// Whether the use shows that the program goes on naming the constant after a write, as it does
/// with `s.add_(x)` and with views.
static bool outlivesWrite(const Use &use) {
  const OpInfo *info = use.user() && use.operandNumber() == 1 ? findOp(*use.user()) : nullptr;
  if (info && info->has(OpInfo::ReturnsTarget))
    return llvm::all_of(use.user()->uses(), isOnlyWaitedFor);
  // Only a pass puts a Depend on it, and none runs before the renewed constants are copied.
  return (info && info->has(OpInfo::View)) ||
         (use.user() && DependView::match(use.user()) && use.operandNumber() == 1 &&
          llvm::any_of(use.user()->uses(), [](const Use &next) {
            return next.user() && next.user()->builtin() == Builtin::None &&
                   next.user()->primitive();
          }));
}

static Graph *commonDominator(const Dominators &dominators, Graph *a, Graph *b) {
  while (a != b) {
    Graph *&deeper = dominators.depth(a) > dominators.depth(b) ? a : b;
    deeper = dominators.parent(deeper);
  }
  return a;
}

static GraphMap<bool> findRepeated(const Module &module, const CallGraph &calls) {
  GraphMap<bool> repeats(module);
  for (Graph *graph : calls.topDown()) {
    // A closure may be called any number of times.
    const Use *use = graph->hasOneUse() ? &*graph->uses().begin() : nullptr;
    constexpr unsigned longest = 16;
    for (unsigned step = 0; use && !use->isCallee() && step < longest; ++step) {
      CNode *user = use->user();
      use = user && user->primitive() && user->hasOneUse() ? &*user->uses().begin() : nullptr;
    }
    repeats[graph] = calls.isRecursive(graph) ||
                     (!graph->isMain() && (!use || !use->isCallee() || repeats[&use->graph()]));
  }
  return repeats;
}

std::vector<WrittenConstant> findWrittenConstants(const Module &module,
                                                  const MemoryAnalysis &memory) {
  std::vector<WrittenConstant> found;
  if (!memory.any())
    return found;
  for (Constant *constant : module.constants())
    if (memory.mayBeWritten(constant) && constant->literal().asTensor())
      found.push_back({constant, nullptr, false});
  if (found.empty())
    return found;

  CallGraph calls(module);
  Dominators dominators(module);
  GraphMap<bool> repeats = findRepeated(module, calls);
  for (WrittenConstant &written : found) {
    Graph *&home = written.home;
    auto uses = llvm::make_filter_range(
        written.constant->uses(), [&](Use &use) { return dominators.isReachable(&use.graph()); });
    for (Use &use : uses)
      home = home ? commonDominator(dominators, home, &use.graph()) : &use.graph();
    if (!home || !repeats[home])
      continue;
    // A use after the loop shows that the definition came before it.
    auto isAfterLoop = [&](Use &use) {
      return calls.isRecursive(home) && !calls.inSameCycle(home, &use.graph());
    };
    written.isRenewed =
        !home->isMain() && llvm::none_of(uses, outlivesWrite) && llvm::none_of(uses, isAfterLoop);
    if (!written.isRenewed)
      home = &module.main();
  }
  std::erase_if(found, [](const WrittenConstant &written) { return !written.home; });
  return found;
}

} // namespace anf::memory
