#include "anf/Analysis/PassedSources.h"

#include "anf/IR/Views.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

static bool isSameSource(Value *known, Value *offered) {
  auto isPlainConstant = [](Value *value) {
    auto *constant = llvm::dyn_cast_or_null<Constant>(value);
    return constant && constant->extra().empty();
  };
  return known == offered || (isPlainConstant(known) && isPlainConstant(offered) &&
                              *literalOf(known) == *literalOf(offered));
}

ValueMap<Value *> findPassedSources(const Module &module, const CallSites &sites,
                                    function_ref<Value *(Value *)> seeThrough) {
  llvm::DenseMap<const Value *, SmallVector<const ParameterSlot *, 1>> handedTo;
  SmallVector<std::pair<const ParameterSlot *, Value *>> offers;
  for (const CallGroup &group : sites.groups()) {
    for (const ParameterSlot &slot : group.slots) {
      if (group.escapes())
        offers.emplace_back(&slot, nullptr);
      for (Use *argument : slot.arguments) {
        Value *value = seeThrough(argument->get());
        if (isa<Parameter>(value))
          handedTo[value].push_back(&slot);
        else
          offers.emplace_back(&slot, isa<Constant, Weight>(value) ? value : nullptr);
      }
    }
  }

  // A slot is first unreached, then has its source, and then null once it may get anything else.
  // So each is passed on at most twice.
  ValueMap<Value *> sources(module);
  ValueMap<bool> reached(module);
  for (size_t next = 0; next < offers.size(); ++next) {
    auto [slot, offered] = offers[next];
    Parameter *first = slot->parameters.front();
    bool wasReached = std::exchange(reached[first], true);
    if (wasReached && (!sources[first] || isSameSource(sources[first], offered)))
      continue;
    for (Parameter *parameter : slot->parameters) {
      Value *source = sources[parameter] = wasReached ? nullptr : offered;
      for (const ParameterSlot *receiver : handedTo.lookup(parameter))
        offers.emplace_back(receiver, source);
    }
  }
  return sources;
}

} // namespace anf
