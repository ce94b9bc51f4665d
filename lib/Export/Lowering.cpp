#include "Lowering.h"
#include "Ops/Families/Common.h"

#include "anf/Ops/Composition.h"
#include "anf/Pass/PassManager.h"
#include "anf/Rewrite/DeadCode.h"

#include "llvm/ADT/StringSwitch.h"

namespace anf {

/// The operator on tensors that does the same as one that takes numbers.
static StringRef twinOnTensors(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases("ScalarAdd", "add", "Add")
      .Cases("ScalarSub", "sub", "Sub")
      .Cases("ScalarMul", "mul", "Muls", "Mul")
      .Cases("ScalarDiv", "Divs", "Div")
      .Cases("ScalarFloorDiv", "FloorDivScalar", "FloorDiv")
      .Cases("ScalarMod", "RemainderTensorTensor", "RemainderTensorScalar", "RemainderScalarTensor",
             "FloorMod")
      .Cases("ScalarPow", "PowTensorScalar", "PowScalarTensor", "Pow")
      .Cases("ScalarEq", "EqScalar", "Equal")
      .Cases("ScalarLt", "LessScalar", "less", "Less")
      .Cases("ScalarLe", "less_equal", "LessEqual")
      .Cases("ScalarGt", "greater", "Greater")
      .Cases("ScalarGe", "GreaterEqualScalar", "greater_equal", "GreaterEqual")
      .Case("ScalarMax", "Maximum")
      .Case("ScalarMin", "Minimum")
      .Case("ScalarUadd", "Identity")
      .Case("ScalarUsub", "Neg")
      .Case("BoolNot", "LogicalNot")
      .Case("bool_and", "LogicalAnd")
      .Case("bool_or", "LogicalOr")
      .Case("AddScalar", "AddExt")
      .Case("SubScalar", "SubExt")
      .Case("DivMods", "DivMod")
      .Default(name);
}

namespace {

class Lowerer {
public:
  explicit Lowerer(onnx::Structured &model) : Model(model), Analyses(*model.module) {}

  Error run(const PassRegistry &registry, const ONNXOptions &options);

private:
  void forEachNode(function_ref<void(CNode &)> visit);
  void replace(CNode &node, function_ref<Formula(Composition &)> formula);
  void promote(CNode &node);
  void expand(CNode &node);

  onnx::Structured &Model;
  AnalysisCache Analyses;
  llvm::DenseMap<const CNode *, std::string> Failures;
};

} // namespace

void Lowerer::forEachNode(function_ref<void(CNode &)> visit) {
  for (Graph &graph : Model.module->graphs())
    for (CNode &node : llvm::make_early_inc_range(graph.nodes()))
      visit(node);
}

void Lowerer::replace(CNode &node, function_ref<Formula(Composition &)> formula) {
  Builder builder(node);
  uint32_t firstNew = node.module().idLimit();
  Expected<Value *> value =
      Composition::build(builder, OptionReader(node), node.args().vector(), formula);
  if (!value) {
    Failures[&node] = toString(value.takeError());
    return;
  }
  for (CNode *part = node.previous(); part && part->id() >= firstNew; part = part->previous()) {
    part->setScope(node.scope());
    part->nameAfter(node);
  }
  // Tracing knew more of the operands than their types.
  if (isa<CNode>(*value) && (*value)->id() >= firstNew && !fitsType((*value)->type(), node.type()))
    (*value)->setType(node.type());
  node.replaceAllUsesWith(*value);
  node.erase();
}

/// ONNX has no numbers, and does not promote: all the inputs become tensors of one element type.
void Lowerer::promote(CNode &node) {
  const OpInfo *info = findOp(node);
  Type result = node.type();
  StringRef twin = info ? twinOnTensors(info->name) : "";
  if (!info || twin == "Cast" || (twin == info->name && !info->has(OpInfo::Elementwise)) ||
      (!result.isTensor() && !result.isScalar()) || info->numInputs > node.numArgs())
    return;
  SmallVector<unsigned, 3> indices;
  SmallVector<Fact, 3> inputs;
  for (unsigned index = 0; index < info->numInputs; ++index) {
    if (twin != (index == 0 ? "Select" : index == 1 ? "MaskedFill" : "")) {
      indices.push_back(index);
      inputs.emplace_back(node.arg(index)->type());
    }
  }
  DType dtype = llvm::expectedToOptional(ops::commonType(inputs)).value_or(result.dtype());
  // Numbers keep their width, a function of integers is one of floats, and a fill adapts.
  if (result.dtype() != DType::Bool &&
      (result.isScalar() || (isFloat(result.dtype()) && !isFloat(dtype)) || twin == "MaskedFill"))
    dtype = result.dtype();
  // Python compares an integer with a float without rounding it.
  if (result == Type::scalar(DType::Bool) && isFloat(dtype))
    dtype = DType::F64;
  auto isReady = [&](const Fact &input) {
    return input.type().isTensor() && input.type().dtype() == dtype;
  };
  if (twin == info->name && llvm::all_of(inputs, isReady))
    return;

  replace(node, [&](Composition &c) {
    SmallVector<Value *> args = node.args().vector();
    for (unsigned index : indices)
      args[index] = c[index].castTo(dtype).value();
    Type type = result.isTensor() ? result : Type::tensor(result.dtype(), UnknownRank);
    CNode *promoted = c.nodes().op(twin, args, type, node.primitive()->attributes().entries());
    if (result.isTensor())
      return c.of(promoted);
    promoted->setType(llvm::expectedToOptional(inferType(*promoted)).value_or(type));
    return c.of(promoted).apply("TensorToScalar");
  });
}

void Lowerer::expand(CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info || onnx::hasForm(info->name) || Failures.count(&node))
    return;
  if (Definition formula = findLoweringFormula(info->name))
    replace(node, *formula);
  else if (info->definition)
    replace(node, *info->definition);
}

Error Lowerer::run(const PassRegistry &registry, const ONNXOptions &options) {
  RuleSet builtIn;
  builtIn.setConstant("opset", Literal::integer(options.opset));
  llvm::cantFail(builtIn.addText(
#include "ONNXRules.inc"
      , "onnx.rules"));
  PassManager tidy(registry);
  ANF_CHECK(tidy.addPipeline("dce,fold{max-elements=65536},simplify-tuples,dce"));

  Module &module = *Model.module;
  // Tracing leaves the writes behind, and a pass manager would make room for them.
  Rewriter sweeper(Analyses);
  removeDeadCode(sweeper);
  Analyses.clear();
  uint64_t revision = 0;
  for (uint64_t round = 0; revision != module.revision(); ++round) {
    if (!limits::Rounds.allowsAnother(round / 2))
      return makeError("the rules and definitions that lower the operators do not come to an end");
    revision = module.revision();
    // An If or a Loop counts as an effect, which the passes would keep an order for.
    auto dropDepend = [](CNode &node) {
      if (auto depend = DependView::match(&node)) {
        node.replaceAllUsesWith(depend->value());
        node.erase();
      }
    };
    ANF_CHECK(tidy.run(module));
    forEachNode(dropDepend);
    forEachNode([&](CNode &node) { promote(node); });
    for (const RuleSet *rules : {options.rules, static_cast<const RuleSet *>(&builtIn)}) {
      Rewriter rewriter(Analyses);
      if (rules)
        rules->apply(rewriter);
    }
    forEachNode(dropDepend);
    forEachNode([&](CNode &node) { expand(node); });
    Analyses.clear();
  }

  forEachNode([&](CNode &node) {
    if (!Failures.count(&node))
      return;
    Model.problems.push_back(onnx::describeOrigin(node) + ": " + Failures[&node]);
    node.setCallee(module.primitive(onnx::RefusedOp));
  });
  return Error::success();
}

Error lowerForONNX(onnx::Structured &model, const PassRegistry &registry,
                   const ONNXOptions &options) {
  return Lowerer(model).run(registry, options);
}

} // namespace anf
