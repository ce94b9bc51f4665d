#include "anf/Analysis/ConstantWeights.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/PassedSources.h"
#include "anf/IR/Layout.h"
#include "anf/Ops/Elements.h"

namespace anf {

static Value *behindLoads(Value *value) { return lookThrough(value, {.loads = true}).target; }

ConstantWeights::ConstantWeights(Module &module, AnalysisCache &analyses)
    : TheModule(&module), Written(module, analyses, MemoryAnalysis::Doubt::Suspect),
      Watch(module, EditWatch::Everything) {}

Value *ConstantWeights::passedTo(const Value *parameter) const {
  Watch.drain(
      [&](Use &use) {
        CNode *user = use.user();
        bool onlyWaits = isWaitOf<Builtin::Depend, Builtin::Load>(use);
        bool isFunction = !isa<Primitive>(use.get()) && mayHoldFunction(use.get());
        if (Passed && !onlyWaits && (isFunction || (user && Carries.lookup(user))))
          Passed.reset();
      },
      [&](Graph &) { Passed.reset(); });
  if (!Passed) {
    CallSites sites(*TheModule);
    Passed = findPassedSources(*TheModule, sites, behindLoads);
    Carries = {};
    for (const CallGroup &group : sites.groups())
      for (const ParameterSlot &slot : group.slots)
        for (Use *argument :
             Passed->lookup(slot.parameters.front()) ? slot.arguments : ArrayRef<Use *>()) {
          Carries[argument->user()] = true;
          Value *source = lookThrough(argument->get(), {.loads = true}).target;
          for (Value *link = argument->get(); link != source; link = cast<CNode>(link)->arg(0))
            Carries[link] = true;
        }
  }
  return Passed->lookup(parameter);
}

Error ConstantWeights::verify() const {
  // A new one would also forget a parameter whose last caller has gone, which does no harm.
  CallSites sites(*TheModule);
  ValueMap<Value *> fresh = findPassedSources(*TheModule, sites, behindLoads);
  for (const CallGroup &group : sites.groups()) {
    for (const ParameterSlot &slot : group.slots) {
      for (Parameter *parameter : slot.parameters) {
        auto passesOther = [&](Use *argument) {
          Value *value = behindLoads(argument->get());
          return (isa<Parameter>(value) ? passedTo(value) : value) != passedTo(parameter);
        };
        if (passedTo(parameter) && !fresh.lookup(parameter) &&
            (group.escapes() || llvm::any_of(slot.arguments, passesOther)))
          return makeError("the analysis of constant weights has missed an argument for " +
                           describe(*parameter));
      }
    }
  }
  return Written.verify();
}

Value *ConstantWeights::sourceOf(Value *value) const {
  value = behindLoads(value);
  if (isa<Parameter>(value))
    value = passedTo(value);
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
