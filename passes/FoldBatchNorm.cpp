// fold-batchnorm: fold an inference BatchNorm into the convolution before it.
//   BatchNorm(Conv2D(x, w) [+ b], scale, shift, mean, variance)[0]  =>  Conv2D(x, w * k) + b'
// where k = scale / sqrt(variance + epsilon) and b' = (b - mean) * k + shift, for each channel.
// The results go into weights with new names, so no checkpoint can overwrite them with the old
// data.
#include "anf/Analysis/ConstantWeights.h"
#include "anf/Ops/Elements.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Matchers.h"

#include <cmath>

namespace anf {
namespace {

class BatchNormFolder {
public:
  explicit BatchNormFolder(Rewriter &rewriter) : TheRewriter(rewriter) {}
  Outcome fold(CNode &norm);
  void removeOldWeights();

private:
  enum Role : uint8_t { Filter, Scale, Shift, Mean, Variance, Bias };
  /// Operands or their sources, by Role. The bias may be missing.
  using Inputs = SmallVector<Value *, 6>;
  struct Folded {
    Value *filter = nullptr;
    Value *bias = nullptr;
  };

  Expected<Folded> compute(const Inputs &sources, double epsilon, bool asWeights);
  SmallVector<Value *> prerequisites(ArrayRef<Value *> operands);

  Rewriter &TheRewriter;
  /// A layer that is applied many times is folded once.
  std::map<std::tuple<Inputs, double, bool>, Folded> Known;
  llvm::SetVector<CNode *> OldLoads;
  llvm::DenseSet<Value *> OldSources;
};

Expected<BatchNormFolder::Folded> BatchNormFolder::compute(const Inputs &sources, double epsilon,
                                                           bool asWeights) {
  auto &constants = TheRewriter.analysis<ConstantWeights>();
  SmallVector<Tensor, 6> tensors;
  for (Value *source : sources) {
    std::optional<Tensor> tensor = constants.tensorOf(source);
    if (!tensor || !isFloat(tensor->dtype()) || tensor->numElements() == 0)
      return makeError("the file holds no floats for one of the weights");
    if (!tensor->extra().empty())
      return makeError("a weight has quantisation parameters, or other fields that would be lost");
    tensors.push_back(*tensor);
  }
  // The output channel comes first in the filters of both layouts.
  const Tensor &filter = tensors[Filter];
  auto isPerChannel = [&](const Tensor &each) {
    return each.shape() == filter.shape().take_front();
  };
  if (filter.shape().size() != 4 || !llvm::all_of(llvm::drop_begin(tensors), isPerChannel))
    return makeError("the weights' shapes do not fit together");

  std::vector<double> taps = readDoubles(filter), bias = readDoubles(tensors[Shift]);
  std::vector<double> scale = readDoubles(tensors[Scale]), mean = readDoubles(tensors[Mean]);
  std::vector<double> variance = readDoubles(tensors[Variance]), oldBias(bias.size());
  if (tensors.size() > Bias)
    oldBias = readDoubles(tensors[Bias]);
  size_t width = taps.size() / bias.size();
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    double factor = scale[channel] / std::sqrt(variance[channel] + epsilon);
    for (double &tap : MutableArrayRef<double>(taps).slice(channel * width, width))
      tap *= factor;
    bias[channel] += (oldBias[channel] - mean[channel]) * factor;
  }
  Tensor newFilter = tensorOfDoubles(filter.dtype(), filter.shape(), taps);
  Tensor newBias = tensorOfDoubles(filter.dtype(), tensors[Shift].shape(), bias);
  for (const Tensor &tensor : {newFilter, newBias})
    if (!llvm::all_of(readDoubles(tensor), [](double value) { return std::isfinite(value); }))
      return makeError("the folded weights would not be finite");

  auto store = [&](Role role, const Tensor &tensor) -> Value * {
    auto *old = dyn_cast<Weight>(sources[role]);
    if (!old || !asWeights)
      return TheRewriter.constant(Literal::tensor(tensor));
    return TheRewriter.module().addWeight((old->key() + ".folded").str(), tensor);
  };
  return Folded{store(Filter, newFilter), store(Shift, newBias)};
}

/// What must still be evaluated without these operands. Reading a constant weight is no effect.
SmallVector<Value *> BatchNormFolder::prerequisites(ArrayRef<Value *> operands) {
  SmallVector<Value *> needed;
  for (Value *operand : operands) {
    if (auto load = LoadView::match(operand)) {
      OldLoads.insert(&load->node());
      needed.append({load->reference(), load->state()});
    } else {
      needed.push_back(operand);
    }
  }
  return needed;
}

Outcome BatchNormFolder::fold(CNode &norm) {
  using namespace match;
  auto decline = [&](const Twine &reason) { return TheRewriter.decline(norm, reason); };
  CNode *conv = nullptr;
  Value *filter = nullptr, *bias = nullptr;
  auto plain = op("Conv2D", any(), any(filter)).bind(conv);
  if (norm.numArgs() < 5 || !either(plain, op("BiasAdd", plain, any(bias))).matches(norm.arg(0)))
    return Outcome::noMatch();

  CNode &input = *cast<CNode>(norm.arg(0));
  std::optional<Literal> format = readOption(*conv, "data_format");
  std::optional<double> epsilon = readOption(norm, "epsilon").value_or(Literal()).asFloat();
  if (!op("BatchNorm").with("is_training", Literal::boolean(false)).matches(&norm) ||
      !operatorEffects(norm).isPure())
    return decline("it may be training");
  if (!epsilon || !std::isfinite(*epsilon))
    return decline("its epsilon is not a constant number");
  if (!format || readOption(norm, "data_format") != format ||
      readOption(input, "data_format") != format)
    return decline("its layout is not that of the convolution");
  if (!conv->hasOneUse() || !input.hasOneUse())
    return decline("something else uses the convolution");
  if (conv->graph() != norm.graph())
    return decline("the convolution is in another graph");
  SmallVector<CNode *> outputs;
  for (Use &use : norm.uses()) {
    if (!use.user() || !item(any(), 0).matches(use.user()))
      return decline("more than its first result is used");
    outputs.push_back(use.user());
  }

  Inputs operands = {filter, norm.arg(Scale), norm.arg(Shift), norm.arg(Mean), norm.arg(Variance)};
  if (bias)
    operands.push_back(bias);
  Inputs sources;
  for (Value *operand : operands)
    sources.push_back(TheRewriter.analysis<ConstantWeights>().sourceOf(operand));
  if (llvm::is_contained(sources, nullptr))
    return decline("a weight may be written, or is computed at run time");
  // A new weight would reach another graph only as a capture.
  bool asWeights = norm.graph()->isMain();
  Folded &folded = Known[{sources, *epsilon, asWeights}];
  if (!folded.filter)
    if (Error error = compute(sources, *epsilon, asWeights).moveInto(folded))
      return decline(toString(std::move(error)));
  OldSources.insert(sources.begin(), sources.end());

  CNode *sum = cantFail(buildOp(TheRewriter, "BiasAdd", {conv, folded.bias},
                                {{"data_format", *format}}, conv->type()));
  sum->nameAfter(*outputs.back());
  sum->setScope(norm.scope());
  Value *result = TheRewriter.keepEffects(sum, prerequisites(operands));
  TheRewriter.setUse(conv->operandUses()[2], folded.filter);
  for (CNode *output : outputs)
    TheRewriter.replace(*output, result, {});
  return Outcome::changed("batch norms folded");
}

/// An export has UpdateState wait for every Load, singly or in a tuple, which alone would keep the
/// old weights in the file.
void BatchNormFolder::removeOldWeights() {
  llvm::DenseMap<CNode *, bool> isWaitList;
  auto waitsOnly = [&](const Use &use) {
    if (!use.user() || use.user()->builtin() != Builtin::MakeTuple)
      return isWaitOf<Builtin::UpdateState>(use);
    auto [entry, isNew] = isWaitList.try_emplace(use.user());
    if (isNew)
      entry->second = llvm::all_of(use.user()->uses(), isWaitOf<Builtin::UpdateState>);
    return entry->second;
  };
  llvm::DenseSet<Value *> unread;
  llvm::SetVector<CNode *> waiters;
  auto drop = [&](CNode &node) {
    unread.insert(&node);
    for (Use &use : node.uses())
      waiters.insert(use.user());
  };
  for (CNode *load : OldLoads)
    if (!load->isErased() && llvm::all_of(load->uses(), waitsOnly))
      drop(*load);
  for (size_t index = 0; index < waiters.size(); ++index) {
    CNode &waiter = *waiters[index];
    if (waiter.isErased())
      continue;
    SmallVector<Value *> kept, dropped;
    for (Value *arg : waiter.args())
      (unread.contains(arg) ? dropped : kept).push_back(arg);
    if (kept.empty()) {
      drop(waiter);
      continue;
    }
    TheRewriter.insertBefore(waiter);
    Value *rest = kept.front();
    if (kept.size() > 1)
      rest = waiter.builtin() == Builtin::MakeTuple
                 ? TheRewriter.makeTuple(kept)
                 : TheRewriter.apply(waiter.callee(), kept, waiter.type());
    TheRewriter.replace(waiter, rest, prerequisites(dropped));
  }
  auto wasFolded = [&](Weight &weight) { return OldSources.contains(&weight); };
  TheRewriter.count("weights removed", TheRewriter.module().eraseUnusedWeights(wasFolded));
}

} // namespace

void registerFoldBatchNorm(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    BatchNormFolder folder(context.rewriter());
    Pattern pattern{"BatchNorm", [&](CNode &norm, Rewriter &) { return folder.fold(norm); }};
    if (applyPatterns(context.rewriter(), pattern))
      folder.removeOldWeights();
    return Error::success();
  };
  registry.addFunction("fold-batchnorm", "Fold an inference BatchNorm into the weights of a Conv2D",
                       run, PassInfo::FreezesWeights);
}

} // namespace anf
