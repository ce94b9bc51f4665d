#include "anf/Analysis/ConstantWeights.h"

#include "anf/Analysis/CallSites.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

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

// A cached CallSites may be older than the latest edits.
ConstantWeights::ConstantWeights(Module &module, AnalysisCache &)
    : Written(module, WrittenValues::Doubt::Suspect),
      Passed(findPassedSources(module, CallSites(module))) {}

Value *ConstantWeights::sourceOf(Value *value) const {
  value = skipLoadsAndDepends(value);
  if (isa<Parameter>(value))
    value = Passed.lookup(value);
  return value && isa<Weight, Constant>(value) && !Written.mayBeWritten(value) ? value : nullptr;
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
