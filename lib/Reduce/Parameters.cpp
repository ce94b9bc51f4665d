// Removes unused parameters, together with the arguments that callers pass or bind for them.
#include "Candidate.h"
#include "anf/IR/Views.h"

#include "llvm/ADT/MapVector.h"

namespace anf::reduction {

static void removeArg(CNode &node, unsigned index) {
  SmallVector<Value *> args = node.args().vector();
  args.erase(args.begin() + index);
  node.setOperands(node.callee(), args);
}

namespace {

/// One position among the arguments of a function, followed through Partials and choices to every
/// graph that receives it and every node that supplies it.
class ArgumentSlot {
public:
  /// Nothing if a graph uses the argument, or if the function goes where it cannot be followed.
  static std::optional<ArgumentSlot> trace(Parameter &parameter);
  void remove();

private:
  bool reach(Value *function, unsigned index);
  bool visitDefinition(Value *function, unsigned index);
  bool visitUse(Use &use, unsigned index);

  llvm::MapVector<Value *, unsigned> Functions;
  SmallVector<std::pair<CNode *, unsigned>> Suppliers;
};

} // namespace

bool ArgumentSlot::reach(Value *function, unsigned index) {
  return Functions.insert({function, index}).first->second == index;
}

bool ArgumentSlot::visitDefinition(Value *function, unsigned index) {
  if (auto *graph = dyn_cast<Graph>(function))
    return index < graph->numParameters() && !graph->parameter(index)->hasUses();
  if (auto partial = PartialView::match(function))
    return reach(partial->target(), index + partial->boundArgs().size());
  if (auto choice = ChoiceView::match(function))
    return llvm::all_of(choice->arms(), [&](Value *arm) { return reach(arm, index); });
  if (auto depend = DependView::match(function))
    return reach(depend->value(), index);
  return false;
}

bool ArgumentSlot::visitUse(Use &use, unsigned index) {
  CNode *user = use.user();
  if (!user)
    return false;
  if (use.isCallee()) {
    Suppliers.emplace_back(user, index);
    return index < user->numArgs();
  }
  if (auto partial = PartialView::match(user); partial && use.operandNumber() == 1) {
    if (index >= partial->boundArgs().size())
      return reach(user, index - partial->boundArgs().size());
    Suppliers.emplace_back(user, index + 1);
    return true;
  }
  if (SequenceView::match(user) && user->hasOneUse())
    if (CNode *layer = user->uses().begin()->user(); layer && SwitchLayerView::match(layer))
      return reach(layer, index);
  return (SwitchView::match(user) || DependView::match(user)) && reach(user, index);
}

std::optional<ArgumentSlot> ArgumentSlot::trace(Parameter &parameter) {
  ArgumentSlot slot;
  slot.reach(parameter.graph(), parameter.index());
  for (size_t next = 0; next < slot.Functions.size(); ++next) {
    Value *function = slot.Functions.begin()[next].first;
    unsigned index = slot.Functions.begin()[next].second;
    if (!slot.visitDefinition(function, index) ||
        !llvm::all_of(function->uses(), [&](Use &use) { return slot.visitUse(use, index); }))
      return std::nullopt;
  }
  return slot;
}

void ArgumentSlot::remove() {
  for (auto [node, index] : Suppliers)
    removeArg(*node, index);
  for (auto [function, index] : Functions)
    if (auto *graph = dyn_cast<Graph>(function)) {
      std::vector<Parameter *> kept = graph->parameters().vec();
      kept.erase(kept.begin() + index);
      graph->setParameters(kept);
    }
}

void removeParameters(Candidate &candidate) {
  std::vector<Parameter *> unused;
  for (Graph &graph : candidate.module().graphs())
    for (Parameter *parameter : graph.parameters())
      if (!parameter->hasUses() && candidate.take())
        unused.push_back(parameter);
  for (Parameter *parameter : llvm::reverse(unused))
    if (!parameter->isErased())
      if (std::optional<ArgumentSlot> slot = ArgumentSlot::trace(*parameter))
        slot->remove();
}

} // namespace anf::reduction
