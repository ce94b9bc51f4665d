// An export does not say where `s = Tensor(0)` stood. But if `s` is only ever updated by `s += x`,
// every later use goes through the result of that, so the constant itself is used only between its
// definition and the first update.
#include "WrittenConstants.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/IR/Dominators.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/MapVector.h"

namespace anf::memory {

static bool isOnlyWaitedFor(const Use &use) {
  auto waits = isWaitOf<Builtin::Depend, Builtin::UpdateState>;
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

static GraphMap<bool> findRepeated(const Module &module, const CallGraph &calls) {
  GraphMap<bool> repeats(module);
  for (Graph *graph : calls.topDown()) {
    // A closure may be called any number of times.
    const Use *use = graph->hasOneUse() ? &*graph->uses().begin() : nullptr;
    for (unsigned step = 0; use && !use->isCallee() && limits::ArmWalk.allowsAnother(step);
         ++step) {
      CNode *user = use->user();
      use = user && user->primitive() && user->hasOneUse() ? &*user->uses().begin() : nullptr;
    }
    repeats[graph] = calls.isRecursive(graph) ||
                     (!graph->isMain() && (!use || !use->isCallee() || repeats[&use->graph()]));
  }
  return repeats;
}

namespace {
class HomeFinder {
public:
  explicit HomeFinder(const Module &module)
      : TheModule(module), Calls(module), Tree(module), Repeats(findRepeated(module, Calls)) {}
  void add(Constant &constant, std::vector<WrittenConstant> &found) const;

private:
  WrittenConstant place(Constant &constant, ArrayRef<Use *> uses) const;
  Graph *outermostRepeated(Graph *graph) const;

  const Module &TheModule;
  CallGraph Calls;
  Dominators Tree;
  GraphMap<bool> Repeats;
};
} // namespace

WrittenConstant HomeFinder::place(Constant &constant, ArrayRef<Use *> uses) const {
  Graph *home = &uses.front()->graph();
  for (Use *use : uses)
    home = Tree.common(home, &use->graph());
  // A use after the loop shows that the definition came before it.
  auto forbidsRenewal = [&](Use *use) {
    return outlivesWrite(*use) ||
           (Calls.isRecursive(home) && !Calls.inSameCycle(home, &use->graph()));
  };
  bool isRenewed = Repeats.lookup(home) && !home->isMain() && llvm::none_of(uses, forbidsRenewal);
  return {&constant, Repeats.lookup(home) && !isRenewed ? &TheModule.main() : home,
          SmallVector<Use *, 2>(uses), isRenewed};
}

Graph *HomeFinder::outermostRepeated(Graph *graph) const {
  while (!graph->isMain() && Repeats.lookup(Tree.parent(graph)))
    graph = Tree.parent(graph);
  return graph;
}

void HomeFinder::add(Constant &constant, std::vector<WrittenConstant> &found) const {
  SmallVector<Use *> uses;
  for (Use &use : constant.uses())
    if (Tree.isReachable(&use.graph()))
      uses.push_back(&use);
  if (uses.empty())
    return;
  WrittenConstant whole = place(constant, uses);
  if (uses.size() > 1 && !Repeats.lookup(whole.home)) {
    llvm::MapVector<Graph *, SmallVector<Use *, 2>> byLoop;
    for (Use *use : uses)
      byLoop[outermostRepeated(&use->graph())].push_back(use);
    SmallVector<WrittenConstant, 2> parts;
    for (const auto &loop : byLoop)
      parts.push_back(place(constant, loop.second));
    if (llvm::all_of(parts, std::mem_fn(&WrittenConstant::isRenewed)))
      return llvm::append_range(found, parts);
  }
  found.push_back(std::move(whole));
}

std::vector<WrittenConstant> findWrittenConstants(const Module &module,
                                                  const MemoryAnalysis &memory) {
  std::vector<WrittenConstant> found;
  if (!memory.any())
    return found;
  std::optional<HomeFinder> finder;
  for (Constant *constant : module.constants())
    if (memory.mayBeWritten(constant) && constant->literal().asTensor())
      (finder ? *finder : finder.emplace(module)).add(*constant, found);
  return found;
}

} // namespace anf::memory
