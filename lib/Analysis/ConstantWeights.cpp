#include "anf/Analysis/ConstantWeights.h"

#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/EffectAnalysis.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

namespace {

/// Marks what operators write, and walks back to everything that may share storage with it.
class WrittenValues {
public:
  WrittenValues(const Module &module, const CallSites &sites, EffectAnalysis &effects)
      : Sites(sites), Marked(module), GroupIsMarked(sites.groups().size()) {
    for (Graph &graph : module.graphs()) {
      if (isOpen(&graph) && !graph.isMain())
        Untraced.push_back(graph.output());
      for (CNode &node : graph.nodes())
        scan(node, effects);
    }
    for (Primitive *primitive : module.primitives())
      if (primitiveEffects(*primitive).has(Effects::Writes | Effects::Unknown) &&
          !llvm::all_of(primitive->uses(), [](const Use &use) { return use.isCallee(); }))
        markUntraced();
    while (!Pending.empty())
      markSources(Pending.pop_back_val());
  }

  ValueMap<bool> take() { return std::move(Marked); }

private:
  static bool passesArguments(const CNode &node) {
    return calledValue(node) || node.builtin() == Builtin::Partial;
  }
  /// Whether some of the calls or callees of this graph, call or Partial are unknown.
  bool isOpen(const Value *value) const {
    const CallGroup *group = Sites.groupOf(value);
    return !group || group->escapes();
  }
  void mark(Value *value) {
    if (!std::exchange(Marked[value], true))
      Pending.push_back(value);
  }
  void markUntraced() {
    for (Value *value : std::exchange(Untraced, {}))
      mark(value);
  }

  void scan(CNode &node, EffectAnalysis &effects) {
    if (passesArguments(node)) {
      if (isOpen(&node))
        for (Use &argument : passedArguments(node))
          Untraced.push_back(argument.get());
      return;
    }
    Effects own = effects.ofNode(node);
    if (!own.has(Effects::Writes | Effects::Unknown))
      return;
    const OpInfo *info = findOp(node);
    bool isDescribed = info && !info->writtenOperands.empty();
    for (unsigned index = 0; index < node.numArgs(); ++index) {
      // With no sign of a write, an unknown operator is suspected only of writing references.
      bool isTarget = isDescribed ? llvm::is_contained(info->writtenOperands, index)
                                  : own.has(Effects::Writes) || !LoadView::match(node.arg(index));
      if (isTarget)
        mark(node.arg(index));
    }
  }

  void markSources(Value *value) {
    if (auto *parameter = dyn_cast<Parameter>(value)) {
      if (parameter->graph()->isMain() && !parameter->graph()->hasUses())
        return;
      for (Use *argument : Sites.slotOf(parameter).arguments)
        mark(argument->get());
      if (isOpen(parameter->graph()))
        markUntraced();
    } else if (auto *node = dyn_cast<CNode>(value)) {
      if (calledValue(*node))
        return markResults(*node);
      const OpInfo *info = findOp(*node);
      for (unsigned index = 0; index < node->numArgs(); ++index)
        if (sharesArgument(*node, info, index))
          mark(node->arg(index));
    }
  }

  void markResults(const CNode &call) {
    const CallGroup *group = Sites.groupOf(&call);
    if (group && !std::exchange(GroupIsMarked[group - Sites.groups().data()], 1))
      for (Graph *graph : group->graphs)
        mark(graph->output());
    if (isOpen(&call))
      markUntraced();
  }

  /// Whether the operator's result may be this argument, hold it, or be a view of it.
  static bool sharesArgument(const CNode &node, const OpInfo *info, unsigned index) {
    switch (node.builtin()) {
    case Builtin::None:
      break;
    case Builtin::UpdateState:
    case Builtin::Partial:
      return false;
    case Builtin::Depend:
    case Builtin::Load:
      return index == 0;
    default:
      return true;
    }
    // The table does not say which operators hand on the elements of a sequence.
    Value *arg = node.arg(index);
    if (!info || (!isa<Constant>(arg) && !arg->type().isTensor() && !LoadView::match(arg)))
      return true;
    return index == 0 && (info->has(OpInfo::MayAlias) || info->has(OpInfo::ReturnsTarget));
  }

  const CallSites &Sites;
  ValueMap<bool> Marked;
  std::vector<uint8_t> GroupIsMarked;
  SmallVector<Value *> Pending;
  /// What goes into or comes out of calls that cannot be followed.
  std::vector<Value *> Untraced;
};

} // namespace

/// The cap keeps many questions about one long chain linear.
static Value *skipLoadsAndDepends(Value *value) {
  for (unsigned step = 0; step < 64; ++step) {
    if (!LoadView::match(value) && !DependView::match(value))
      break;
    value = cast<CNode>(value)->arg(0);
  }
  return value;
}

/// A parameter goes from no source to one, and then to itself, so a loop that hands a weight on
/// unchanged keeps it.
static ValueMap<Value *> findPassedSources(const Module &module, const CallSites &sites) {
  ValueMap<Value *> passed(module);
  llvm::DenseMap<const Value *, SmallVector<const ParameterSlot *, 1>> handedTo;
  SmallVector<std::pair<const ParameterSlot *, Value *>> offers;
  for (const CallGroup &group : sites.groups()) {
    for (const ParameterSlot &slot : group.slots) {
      if (group.escapes())
        offers.emplace_back(&slot, nullptr);
      for (Use *argument : slot.arguments) {
        Value *value = skipLoadsAndDepends(argument->get());
        if (isa<Parameter>(value))
          handedTo[value].push_back(&slot);
        else
          offers.emplace_back(&slot, value);
      }
    }
  }
  while (!offers.empty()) {
    auto [slot, value] = offers.pop_back_val();
    Value *held = passed[slot->parameters.front()];
    bool isSource = value && isa<Weight, Constant>(value);
    if (held && (held == value || isa<Parameter>(held)))
      continue;
    for (Parameter *parameter : slot->parameters) {
      Value *source = passed[parameter] = isSource && !held ? value : parameter;
      for (const ParameterSlot *next : handedTo.lookup(parameter))
        offers.emplace_back(next, source);
    }
  }
  return passed;
}

ConstantWeights::ConstantWeights(Module &module, AnalysisCache &analyses) {
  // The cached one may be older than the latest edits.
  CallSites sites(module);
  Written = WrittenValues(module, sites, analyses.get<EffectAnalysis>()).take();
  Passed = findPassedSources(module, sites);
}

Value *ConstantWeights::sourceOf(Value *value) const {
  value = skipLoadsAndDepends(value);
  if (isa<Parameter>(value))
    value = Passed.lookup(value);
  return value && isa<Weight, Constant>(value) && !Written.lookup(value) ? value : nullptr;
}

std::optional<Tensor> ConstantWeights::tensorOf(Value *value) const {
  Value *source = sourceOf(value);
  if (!source)
    return std::nullopt;
  Expected<Tensor> data =
      isa<Weight>(source) ? cast<Weight>(source)->data() : toTensor(*literalOf(source));
  if (llvm::errorToBool(data.takeError()) || !isNumeric(data->dtype()))
    return std::nullopt;
  return *data;
}

} // namespace anf
