#include "anf/MindSpore/Runnable.h"

#include "IR/Problems.h"
#include "Ops/OptionForms.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/Ops/Options.h"
#include "anf/Support/Escape.h"
#include "llvm/ADT/StringSet.h"

namespace anf {

/// MindSpore's CPU has no kernel for these, or for the last two one that does nothing.
static constexpr llvm::StringLiteral MissingWrites[] = {
    "InplaceAddmm",       "InplaceClampScalar", "InplaceClampTensor",
    "InplaceDivMod",      "InplaceDivMods",     "InplaceElu",
    "InplaceErfinv",      "InplaceExp",         "InplaceFillScalar",
    "InplaceFillTensor",  "InplaceFloor",       "InplaceHardtanh",
    "InplaceIndexAddExt", "InplaceLog",         "InplaceMaskedFillScalar",
    "InplaceReLU",        "InplaceScatterAdd",  "InplaceSiLU",
    "InplaceSigmoid",     "InplaceSign",        "InplaceTanh",
    "InplaceThreshold",   "InplaceZero",        "InplaceMaskedFillTensor",
    "InplaceScatterSrc"};

static constexpr llvm::StringLiteral MissingOperators[] = {"Addmm",
                                                           "Chunk",
                                                           "Clone",
                                                           "DepthwiseConv2dNative",
                                                           "ReLUV2",
                                                           "ScalarToArray",
                                                           "TupleToArray",
                                                           "EluExt",
                                                           "FloorDivScalar",
                                                           "Hardtanh",
                                                           "IndexAddExt",
                                                           "ListInplaceAppend",
                                                           "ListInplaceClear",
                                                           "ListInplaceExtend",
                                                           "ListInplaceInsert",
                                                           "ListInplacePop",
                                                           "ListInplaceReverse",
                                                           "Narrow",
                                                           "ScatterAddExt",
                                                           "SliceExt",
                                                           "SplitTensor",
                                                           "Threshold"};

StringRef currentNameOf(StringRef opName) {
  static const llvm::StringSet<> retired = {
      "make_tuple",      "tuple_getitem",  "switch",        "TensorAdd",
      "GatherV2",        "SparseGatherV2", "Gelu",          "GeluGrad",
      "FastGelu",        "FastGeluGrad",   "Pack",          "Unpack",
      "ResizeBilinear",  "DynamicShape",   "stop_gradient", "bool_not",
      "scalar_add",      "scalar_sub",     "scalar_mul",    "scalar_div",
      "scalar_floordiv", "scalar_mod",     "scalar_pow",    "scalar_uadd",
      "scalar_usub",     "scalar_eq",      "scalar_lt",     "scalar_le",
      "scalar_gt",       "scalar_ge"};
  if (!retired.contains(opName))
    return opName;
  const OpInfo *info = findOp(opName);
  return info ? StringRef(info->name) : builtinName(classifyBuiltin(opName));
}

/// An option that MindSpore now needs in another form, or null. It turns the attributes of an old
/// file into operands as they are.
static const OptionInfo *findOutdatedOption(const CNode &node, const OpInfo &info) {
  // In a newer dialect, most operators that were tried take a scalar axis.
  bool needsTuples = !node.module().info().hasOperandOptions() || info.name == "Squeeze";
  for (const OptionInfo &option : info.options) {
    if (option.operandSince == OptionInfo::Never)
      continue;
    std::optional<unsigned> index = ops::operandOf(info, option, countDataArgs(node));
    const Literal *value = index ? literalOf(node.arg(*index)) : node.attribute(option.name);
    if (value &&
        ((option.encoding == OptionInfo::Encoding::Integers && value->asInteger() && needsTuples) ||
         (option.encoding == OptionInfo::Encoding::Window && value->elements().size() > 2)))
      return &option;
  }
  return nullptr;
}

static unsigned nestingOf(const Type &type) {
  unsigned deepest = 0;
  for (const Type &element : type.elements())
    deepest = std::max(deepest, nestingOf(element));
  return deepest + type.isSequence();
}

/// Without leading ones. None unless they are all known.
static std::optional<Shape> batchesOf(const Type &matrices) {
  if (matrices.shape().size() < 2 || !countElements(matrices.shape().drop_back(2)))
    return std::nullopt;
  return llvm::to_vector<4>(
      matrices.shape().drop_back(2).drop_while([](int64_t size) { return size == 1; }));
}

/// Why the CPU refuses these operands, as a phrase; null if it is not known to.
static const char *whyRefused(const CNode &node, const OpInfo &info) {
  constexpr size_t mostAxes = 8;
  StringRef name = info.name;
  if (name == "BroadcastTo" &&
      readOption(node, "shape").value_or(Literal()).elements().size() > mostAxes)
    return "it has more than 8 axes";
  if (name == "Round" && readOption(node, "decimals").value_or(Literal()).isSet())
    return "it keeps decimals";
  if (name == "BiasAdd" && node.module().info().hasOperandOptions() && countDataArgs(node) < 3)
    return "it lacks the operand for its format; --upgrade adds it";
  if (node.numArgs() < 2)
    return nullptr;
  Type first = node.arg(0)->type();
  Type second = node.arg(1)->type();
  if ((name == "Add" || name == "RealDiv") && first.isTensor() && second.isScalar())
    return "its second operand is a number, and no tensor";
  if (name == "BatchMatMul" && batchesOf(first) && batchesOf(second) &&
      batchesOf(first) != batchesOf(second))
    return "it would have to broadcast a batch, and gives wrong numbers";
  if (name == "AddExt" && first.isTensor() && second.isTensor() && first.dtype() != second.dtype())
    return "its operands differ in their element types";
  if (name == "InplaceAddExt" && first.isTensor() && first.dtype() == DType::Bool)
    return "it adds booleans";
  if (name == "Range" && first.isScalar() && second.isScalar() &&
      isFloat(first.dtype()) != isFloat(second.dtype()))
    return "one bound is an integer and the other is not";
  return nullptr;
}

static void checkOperator(const CNode &node, Problems &problems) {
  constexpr unsigned deepestTuple = 6;
  if (SequenceView::match(const_cast<CNode *>(&node)) && nestingOf(node.type()) > deepestTuple)
    problems.add(node, "tuples are nested more than six deep");
  if (node.builtin() != Builtin::None)
    return;
  StringRef name = node.opName();
  const OpInfo *info = findOp(node);
  if (llvm::is_contained(MissingWrites, name))
    problems.add(node, "the CPU cannot run " + quote(name) + "; --functionalize may replace it");
  else if (llvm::is_contained(MissingOperators, name))
    problems.add(node, "the CPU cannot run " + quote(name));
  else if (const char *reason = info ? whyRefused(node, *info) : nullptr)
    problems.add(node, "the CPU cannot run this " + escape(name) + ", since " + reason);
  else if (const OptionInfo *option = info ? findOutdatedOption(node, *info) : nullptr)
    problems.add(node, "its " + quote(option->name) +
                           " has a form that MindSpore no longer takes; --upgrade respells it");
}

Error verifyOperators(const Module &module) {
  Problems problems;
  CallGraph calls(module);
  for (Graph *graph : calls.topDown())
    for (CNode &node : graph->nodes())
      if (node.primitive() && node.hasUses())
        checkOperator(node, problems);
  return problems.take();
}

} // namespace anf
