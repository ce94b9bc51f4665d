// fold-batchnorm and fold-scales: fold what scales and shifts each channel into the layer before
// it.
//   (Conv2D(x, w) + b) * k + t  =>  Conv2D(x, w * k) + (b * k + t)
// An inference BatchNorm has k = scale / sqrt(variance + epsilon) and t = shift - mean * k.
#include "Store.h"

#include "anf/Ops/Options.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Matchers.h"

namespace anf {

using namespace folding;

namespace {

class AffineFolder {
public:
  AffineFolder(Rewriter &rewriter, bool foldsNorms, bool mayGrow)
      : TheRewriter(rewriter), Weights(rewriter), FoldsNorms(foldsNorms), MayGrow(mayGrow) {}
  void run();

private:
  Outcome fold(CNode &node);
  Expected<std::optional<Plan>> plan(CNode &node);
  bool replacesEveryRead(const Plan &plan);
  Error apply(const Plan &plan);
  CNode *addBias(const Plan &plan, Value *bias);

  Rewriter &TheRewriter;
  Store Weights;
  bool FoldsNorms, MayGrow;
  /// For each shared filter, whether all its readers would scale it alike.
  std::optional<llvm::DenseMap<Value *, bool>> IsScaledAlike;
};

} // namespace

static bool isFirstItem(const Use &use) {
  return use.user() && match::item(match::any(), 0).matches(use.user());
}

/// None where there is nothing to remark on.
Expected<std::optional<Plan>> AffineFolder::plan(CNode &node) {
  if (isBatchNorm(node) != FoldsNorms)
    return std::nullopt;
  auto &constants = TheRewriter.analysis<ConstantWeights>();
  ANF_TRY(affine, readAffine(node, constants));
  if (!affine)
    return std::nullopt;
  Expected<Plan> found = planFold(*affine, constants);
  if (!FoldsNorms && found.errorIsA<NotKnown>()) {
    llvm::consumeError(found.takeError());
    return std::nullopt;
  }
  ANF_CHECK(found.takeError());
  if (FoldsNorms &&
      !llvm::all_of(node.uses(), [](Use &use) { return isFirstItem(use) || onlyWaits(use); }))
    return makeError("more than its first result is used");
  // One bias would only take the place of another.
  if (!FoldsNorms && found->removed.size() == 1 && affine->effect.shifts() &&
      !found->layer.takesBias)
    return std::nullopt;
  return std::move(*found);
}

bool AffineFolder::replacesEveryRead(const Plan &wanted) {
  if (!IsScaledAlike) {
    llvm::DenseMap<Value *, std::vector<std::vector<double>>> scales;
    for (Graph &graph : TheRewriter.module().graphs())
      for (CNode &node : graph.nodes())
        if (auto each = llvm::expectedToOptional(plan(node));
            each && *each && (*each)->filter.isShared)
          scales[(*each)->filter.source].push_back((*each)->effect.scale);
    IsScaledAlike.emplace();
    for (auto &[source, all] : scales)
      (*IsScaledAlike)[source] = all.size() > 1 &&
                                 countReaders(*source, all.size() + 1) == all.size() &&
                                 llvm::count(all, all.front()) == std::ssize(all);
  }
  return IsScaledAlike->lookup(wanted.filter.source);
}

CNode *AffineFolder::addBias(const Plan &plan, Value *bias) {
  CNode &layer = *plan.layer.node;
  InsertionGuard guard(TheRewriter);
  TheRewriter.insertAfter(layer);
  bool isLast = plan.layer.channelAxis == -1;
  Literal format = readOption(layer, "data_format").value_or(Literal::string("NCHW"));
  Type type = layer.type();
  // BiasAdd takes its channels from the second axis, or from the last of four.
  CNode *sum = llvm::cantFail(
      isLast && plan.layer.rank != 2 && format.text() != "NHWC"
          ? buildOp(TheRewriter, "Add", {&layer, bias}, {}, type)
          : buildOp(TheRewriter, "BiasAdd", {&layer, bias}, {{"data_format", format}}, type));
  for (Use &use : llvm::make_early_inc_range(layer.uses()))
    if (use.user() != sum && !onlyWaits(use))
      TheRewriter.setUse(use, sum);
  return sum;
}

Error AffineFolder::apply(const Plan &plan) {
  ANF_TRY(stored, Weights.filterAndBias(plan));
  auto [filter, bias] = stored;
  CNode &layer = *plan.layer.node, &last = *plan.removed.front().node;
  SmallVector<CNode *> outputs = {&last};
  if (FoldsNorms) {
    outputs.clear();
    for (Use &use : last.uses())
      if (isFirstItem(use))
        outputs.push_back(use.user());
  }

  SmallVector<Value *> dropped;
  for (const AffineNode &removed : plan.removed)
    llvm::append_range(dropped, removed.operands);
  if (filter)
    dropped.push_back(layer.arg(1));
  if (plan.bias)
    dropped.push_back(plan.bias);
  SmallVector<Value *> waits = Weights.release(dropped);

  if (bias && !plan.layer.takesBias) {
    CNode *sum = addBias(plan, bias);
    sum->nameAfter(outputs.empty() ? last : *outputs.back());
    sum->setScope(last.scope());
  }
  // This holds the operands' effects while the operands go.
  Value *result = TheRewriter.keepEffects(plan.removed.front().input(), waits);
  if (filter)
    TheRewriter.setUse(layer.operandUses()[2], filter);
  if (bias && plan.layer.takesBias)
    TheRewriter.setUse(layer.operandUses()[3], bias);
  for (CNode *output : outputs)
    TheRewriter.replace(*output, result, {});
  if (!last.isErased())
    TheRewriter.replace(last, result, {});
  for (const AffineNode &removed : llvm::drop_begin(plan.removed))
    TheRewriter.replace(*removed.node, removed.input(), {});
  return Error::success();
}

Outcome AffineFolder::fold(CNode &node) {
  Expected<std::optional<Plan>> found = plan(node);
  if (!found)
    return TheRewriter.decline(node, llvm::toString(found.takeError()));
  if (!*found)
    return Outcome::noMatch();
  if (!MayGrow && (*found)->filter.isShared && (*found)->effect.scales() &&
      !replacesEveryRead(**found))
    return TheRewriter.decline(node, "something else reads the filter, so the file would grow");
  if (Error error = apply(**found))
    return TheRewriter.decline(node, llvm::toString(std::move(error)));
  return FoldsNorms ? Outcome::changed("batch norms folded") : Outcome::changed("scales folded");
}

void AffineFolder::run() {
  Root root = FoldsNorms ? Root::primitives([](const CNode &node) {
    return findOp(node) && startsWith(findOp(node)->name, "BatchNorm");
  })
                         : Root(Root::AnyOperator);
  if (applyPatterns(TheRewriter,
                    Pattern{root, [&](CNode &node, Rewriter &) { return fold(node); }}))
    Weights.finish();
}

namespace {

struct FoldBatchNorm final : Pass {
  Option<bool> noGrowth{*this, "no-growth", false,
                        "Leave a BatchNorm whose layer shares its filter"};

  Error run(PassContext &context) override {
    AffineFolder(context.rewriter(), /*foldsNorms=*/true, !*noGrowth).run();
    return Error::success();
  }
};

void foldScales(Rewriter &rewriter) {
  AffineFolder(rewriter, /*foldsNorms=*/false, /*mayGrow=*/false).run();
}

} // namespace

void registerFoldBatchNorm(PassRegistry &registry) {
  registry.add<FoldBatchNorm>(
      "fold-batchnorm", "Fold an inference BatchNorm into the convolution or product before it",
      PassInfo::FreezesWeights);
  registry.addFunction("fold-scales",
                       "Fold arithmetic on each channel into the convolution or product before it",
                       foldScales, PassInfo::FreezesWeights);
}

} // namespace anf
