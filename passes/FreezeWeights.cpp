// freeze-weights: turn the weights that are never written into constants, which --fold can use.
//   weight %w = [1, 2]; Add(x, Load(%w, u))   =>  Add(x, f32[2](1, 2))
// The weight itself stays, unused, until --strip-unused-weights removes it.
#include "anf/Analysis/ConstantWeights.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Support/Escape.h"
#include "anf/Transforms/Types.h"

namespace anf {
namespace {

/// `left` holds the weights that stay weights, though nothing writes them.
Outcome dropLoad(CNode &node, const llvm::DenseSet<Value *> &left, Rewriter &rewriter) {
  Value *loaded = LoadView::match(&node)->reference();
  if (!isa<Constant>(loaded)) {
    // A weight that is returned or passed on would be taken for a reference.
    auto isOperand = [](Use &use) { return use.user() && use.user()->primitive(); };
    if (left.empty() || !left.contains(rewriter.analysis<ConstantWeights>().sourceOf(loaded)) ||
        !llvm::all_of(node.uses(), isOperand) || whyNotForward(node, loaded))
      return Outcome::noMatch();
  }
  rewriter.replace(node, loaded);
  return Outcome::changed("Loads removed");
}

bool isLargeAndExternal(const Weight &weight) {
  constexpr size_t largestInModel = 1024;
  return weight.definition().storage == Weight::Storage::External &&
         weight.definition().data.bytes().size() > largestInModel;
}

struct FreezeWeights final : Pass {
  Option<std::vector<std::string>> keep{
      *this, "keep", {}, "A weight to leave as it is, by its key"};
  Option<uint64_t> maxBytes{*this, "max-bytes", uint64_t{1} << 30,
                            "The most data to freeze; constants count towards a file's 2 GiB"};

  Option<bool> inPlace{*this, "large-in-place", false,
                       "Read the weights in data files, and those past max-bytes, where they are"};

  Error run(PassContext &context) override {
    Module &module = context.module();
    Rewriter &rewriter = context.rewriter();
    if (module.info().littleEndian == false)
      return makeError("it needs the values of weights, and the model is big-endian");
    llvm::StringSet<> keys;
    for (Weight *weight : module.weights())
      keys.insert(weight->key());
    llvm::StringSet<> kept;
    for (const std::string &key : *keep) {
      if (!keys.contains(key))
        return makeError("the model has no weight with the key " + quote(key));
      kept.insert(key);
    }

    // A write that is dead never happens.
    removeDeadCode(rewriter);
    llvm::StringSet<> frozen;
    uint64_t bytesLeft = *maxBytes;
    llvm::DenseSet<Value *> left;
    bool isFull = false;
    for (Weight *weight : module.weights()) {
      if (!weight->hasUses() || kept.contains(weight->key()))
        continue;
      Expected<Tensor> data = frozenData(*weight, rewriter);
      if (!data) {
        (void)rewriter.decline(*weight, llvm::toString(data.takeError()));
      } else if (*inPlace && (data->bytes().size() > bytesLeft || isLargeAndExternal(*weight))) {
        left.insert(weight);
      } else if (data->bytes().size() > bytesLeft) {
        isFull = true;
      } else if (rewriter.mayRewrite()) {
        bytesLeft -= data->bytes().size();
        // A constant of its own, since sharing one would read all of the data to hash it.
        rewriter.replaceUses(weight, module.createConstant(*module.record(Literal::tensor(*data))));
        frozen.insert(weight->key());
        rewriter.applied(*weight, "weights frozen");
      }
    }
    if (isFull)
      rewriter.reachedLimit("left weights unfrozen at the limit of " + Twine(*maxBytes) + " bytes");
    if (frozen.empty() && left.empty())
      return Error::success();
    forgetRefKeys(module, frozen);
    rewriter.analyses().clear();
    applyPatterns(rewriter, Pattern{Builtin::Load, [&](CNode &load, Rewriter &) {
                                      return dropLoad(load, left, rewriter);
                                    }});
    removeDeadCode(rewriter);
    return Error::success();
  }

  static Expected<Tensor> frozenData(Weight &weight, Rewriter &rewriter) {
    if (rewriter.analysis<ConstantWeights>().mayBeWritten(weight))
      return makeError("it may be written");
    return weight.data();
  }
};

} // namespace

void registerFreezeWeights(PassRegistry &registry) {
  registry.add<FreezeWeights>("freeze-weights",
                              "Turn the weights that are never written into constants",
                              PassInfo::FreezesWeights);
}

} // namespace anf
