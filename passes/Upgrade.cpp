// upgrade: respell an export of an old release in the newest dialect.
//   ReduceSum(%x, 1) {keep_dims = true}  =>  ReduceSum(%x, (1,), true, false)
// The dialect is the whole model's, so either every node is upgraded or the pass fails.
#include "anf/IR/Layout.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Ops/Options.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Support/Escape.h"
#include "anf/Support/Tool.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace anf {

/// Why no spelling of the node can be given; null if one can.
static const char *whyStuck(const CNode &node, bool hadOperandOptions) {
  static const llvm::StringSet<> removed = {
      "ControlDepend",    "DepthwiseConv2dNative", "ReLUV2",
      "ScalarToArray",    "TupleToArray",          "FusedBatchNorm",
      "FusedBatchNormEx", "FusedBatchNormGrad",    "FusedBatchNormGradEx"};
  // Attributes of these have become operands, and the table does not describe them.
  static const llvm::StringSet<> undescribed = {"ApplyRotaryPosEmb",
                                                "BatchNormGradExt",
                                                "BatchNormGradGrad",
                                                "BatchNormGradWithActivation",
                                                "BatchNormGradWithAddAndActivation",
                                                "BatchNormWithActivation",
                                                "BatchNormWithAddAndActivation",
                                                "CdistGrad",
                                                "Correlate",
                                                "Eig",
                                                "FFNExt",
                                                "FFTWithSize",
                                                "FlashAttentionScore",
                                                "FlashAttentionScoreGrad",
                                                "FusedInferAttentionScore",
                                                "GridSampler2DGrad",
                                                "GridSampler3DGrad",
                                                "GroupedMatmul",
                                                "IncreFlashAttention",
                                                "LayerNormGradGrad",
                                                "LayerNormGradV3",
                                                "LayerNormV3",
                                                "MaxPoolGradWithIndices",
                                                "MaxPoolGradWithMask",
                                                "MaximumGradGrad",
                                                "PagedAttention",
                                                "PagedAttentionMask",
                                                "PromptFlashAttention",
                                                "Qr",
                                                "QuantBatchMatmul",
                                                "RandpermV2",
                                                "SequenceConcat",
                                                "SoftMarginLossGrad",
                                                "Svd",
                                                "WeightQuantBatchMatmul"};
  StringRef name = node.opName();
  if (node.primitive()->placement() == Primitive::Placement::Python ||
      stripSignaturePrefix(name) != name || name == "J")
    return "it is for MindSpore's front end to resolve";
  if (!hadOperandOptions && removed.contains(name))
    return "MindSpore no longer has this operator on every device";
  const OpInfo *info = findOp(node);
  if (!hadOperandOptions && undescribed.contains(name) && info->numInputs == OpInfo::AnyNumber)
    return "some of its attributes have become operands, and which is not known";
  return nullptr;
}

/// The attributes that MindSpore 1.1 called otherwise.
static std::vector<Attribute> renamedAttributes(const CNode &node, const OpInfo &info) {
  std::vector<Attribute> attributes = node.primitive()->attributes().entries().vec();
  for (const OptionInfo &option : info.options) {
    const std::string &current = option.attributeName.empty() ? option.name : option.attributeName;
    for (Attribute &attribute : attributes)
      if ((attribute.name == option.name || attribute.name == formerNameOf(option)) &&
          !node.attribute(current))
        attribute = Attribute(current, attribute.value);
  }
  return attributes;
}

/// Whether a constant operand is in a form of its own, which `setOption` would not write.
static bool isOutdated(const OptionInfo &option, const Literal &value) {
  using enum OptionInfo::Encoding;
  if (option.encoding == Plain || value.isNone())
    return false;
  if (option.encoding == Integers)
    return value.asInteger().has_value();
  return option.encoding == Window ? value.elements().size() != 2 : !value.asInteger();
}

static Error upgradeOperator(CNode &node, const OpInfo &info, Rewriter &rewriter) {
  std::vector<Attribute> attributes = renamedAttributes(node, info);
  unsigned numData = countDataArgs(node), index = info.numInputs;
  if (numData < info.numInputs)
    return makeError("it has too few operands");
  SmallVector<Value *> args(node.args().take_front(numData));
  rewriter.insertBefore(node);
  for (const OptionInfo &option : info.options) {
    if (option.operandSince == OptionInfo::Never)
      continue;
    auto holdsOption = [&](const Attribute &attribute) {
      return info.findOption(attribute.name) == &option;
    };
    if (index++ < numData) {
      if (Value *&operand = args[index - 1]; option.encoding == OptionInfo::Encoding::Integers &&
                                             !literalOf(operand) && operand->type().isScalar())
        operand = rewriter.makeTuple(operand);
      continue;
    }
    auto attribute = llvm::find_if(attributes, holdsOption);
    if (attribute == attributes.end() && !option.defaultValue)
      return makeError("it lacks the option " + quote(option.name));
    args.push_back(
        rewriter.constant(attribute == attributes.end() ? *option.defaultValue : attribute->value));
    llvm::erase_if(attributes, holdsOption);
  }
  llvm::append_range(args, node.args().drop_front(numData));
  StringRef name = currentNameOf(node.opName());
  auto sameName = [](const Attribute &a, const Attribute &b) { return a.name == b.name; };
  AttributeList old = node.primitive()->attributes();
  if (name != node.opName() || !llvm::equal(args, node.args()) ||
      !std::equal(attributes.begin(), attributes.end(), old.begin(), old.end(), sameName))
    rewriter.retarget(node, rewriter.module().primitive(name, attributes), args);

  index = info.numInputs;
  for (const OptionInfo &option : info.options) {
    const Literal *value =
        option.operandSince == OptionInfo::Never ? nullptr : literalOf(node.arg(index++));
    if (value && isOutdated(option, *value))
      ANF_CHECK(setOption(node, option.name, *value));
  }
  return Error::success();
}

static Error upgradeNode(CNode &node, bool hadOperandOptions, Rewriter &rewriter) {
  if (const char *reason = whyStuck(node, hadOperandOptions))
    return makeError(reason);
  const OpInfo *info = findOp(node);
  if (info && info->numInputs != OpInfo::AnyNumber)
    return upgradeOperator(node, *info, rewriter);
  if (StringRef name = currentNameOf(node.opName()); name != node.opName())
    rewriter.retarget(node,
                      rewriter.module().primitive(name, node.primitive()->attributes().entries()),
                      node.args().vector());
  else if (!info && node.builtin() == Builtin::None && !hadOperandOptions)
    reportWarning(describe(node) + ": nothing is known of this operator, so it is left as it is");
  return Error::success();
}

static Error upgrade(PassContext &context) {
  Rewriter &rewriter = context.rewriter();
  if (!rewriter.mayRewrite())
    return Error::success();
  Module &module = rewriter.module();
  uint64_t start = module.revision();
  bool hadOperandOptions = module.info().hasOperandOptions();
  // `model_version` stays: MindSpore widens the floats of a file by the release that wrote it.
  if (module.info().mindIRVersion.value_or(0) < NewestMindIRVersion) {
    ModelInfo &header = module.editInfo();
    header.irVersion = ModelInfo().irVersion;
    header.mindIRVersion = NewestMindIRVersion;
    header.littleEndian = header.littleEndian.value_or(true);
  }
  std::vector<std::string> problems;
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes()) {
      uint64_t revision = module.revision();
      if (Error error =
              node.primitive() ? upgradeNode(node, hadOperandOptions, rewriter) : Error::success())
        problems.push_back("cannot upgrade " + describe(node) + ": " + toString(std::move(error)));
      else if (module.revision() != revision)
        rewriter.count("nodes respelled");
    }
  if (!problems.empty())
    return makeError(llvm::join(problems, "\n"));
  if (module.revision() != start)
    rewriter.applied(module.main(), "models upgraded");
  return Error::success();
}

void registerUpgrade(PassRegistry &registry) {
  registry.addFunction(
      "upgrade", "Respell an export of an old release so that MindSpore 2.10 runs it", upgrade);
}

} // namespace anf
