#include "anf/Analysis/ConstantWeights.h"

#include "anf/Analysis/PassedSources.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"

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

// A cached CallSites may be older than the latest edits.
ConstantWeights::ConstantWeights(Module &module, AnalysisCache &)
    : Written(module, WrittenValues::Doubt::Suspect),
      Passed(findPassedSources(module, CallSites(module), skipLoadsAndDepends)) {}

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
