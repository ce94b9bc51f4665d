// The rules of a valid module:
//  - It has a main graph, a producer name, a model version, and a MindIR version that we know.
//  - Every graph has an output.
//  - Every operand exists, is not erased, and belongs to the module.
//  - A node comes after its operands from the same graph.
//  - A primitive is an argument only if it has a table entry to name it by.
//  - A structural operator has its operands, and a constant callee names a Python function.
//  - A call whose graph can be seen gives it the right number of arguments.
//  - Tensor data is as long as its shape says, and weights have distinct keys.
//  - In a big-endian model, a tensor of elements wider than a byte is an Opaque constant.
//  - Free variables are in scope and not circular (VerifyCaptures.cpp).
//  - Thorough: use lists and counts are consistent, and exact names are unique.
#include "anf/IR/Verify.h"

#include "Problems.h"
#include "anf/IR/Views.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

namespace anf {

class Verifier {
public:
  explicit Verifier(const Module &module) : TheModule(module), Defined(module) {}
  Error run(VerifyLevel level);

private:
  void checkHeader();
  void checkData();
  void checkLiteral(const Value &owner, const Literal &literal);
  void checkGraph(Graph &graph);
  bool checkOperand(const Value &user, Graph &graph, const Use &use);
  void checkBuiltin(CNode &node, Builtin builtin);
  void checkCall(CNode &node);
  void checkArity(CNode &call, Value *callee, size_t numArgs);
  void checkBookkeeping();
  void addBadCall(CNode &call, const Twine &problem) {
    Found.add(call, problem);
    ++NumBadCalls;
  }

  const Module &TheModule;
  Problems Found;
  ValueMap<bool> Defined;
  /// Many calls may choose from one long tuple. This has each with a number of arguments.
  llvm::DenseSet<std::pair<Value *, size_t>> CheckedArms;
  size_t NumBadCalls = 0;
  bool HasCaptures = false;
};

char BadCalls::ID = 0;

bool isWellFormedShape(ArrayRef<int64_t> shape) {
  return llvm::all_of(shape, [&](int64_t dim) {
    return dim >= UnknownDim || (dim == UnknownRank && shape.size() == 1);
  });
}

/// MindSpore gives its release as the `model_version`. Some builds of 1.7 wrote no version.
static bool isOfVersionedRelease(const ModelInfo &info) {
  StringRef release = info.modelVersion ? StringRef(*info.modelVersion) : "";
  return !info.isLegacy() && !release.empty() && llvm::isDigit(release.front()) &&
         release.compare_numeric("1.8") >= 0;
}

Error verifyVersion(const ModelInfo &info) {
  // It is the last field that matters, and without it operands would be taken for those of 1.x.
  if (!info.mindIRVersion && isOfVersionedRelease(info))
    return makeError("it has no mind_ir_version, which a model of MindSpore " +
                     escape(*info.modelVersion) + " ends with; the file may be cut short");
  int64_t version = info.mindIRVersion.value_or(0);
  if (version < 0 || version > NewestMindIRVersion)
    return makeError("its mind_ir_version, " + Twine(version) + ", is of " +
                     (version < 0 ? "no" : "a later") + " MindSpore; this release reads up to " +
                     Twine(NewestMindIRVersion));
  return Error::success();
}

void Verifier::checkHeader() {
  const ModelInfo &info = TheModule.info();
  if (!info.producerName)
    Found.add("the model has no producer_name, which MindSpore requires");
  if (!info.modelVersion)
    Found.add("the model has no model_version, which MindSpore requires");
  if (Error error = verifyVersion(info))
    Found.add(llvm::toString(std::move(error)));
}

void Verifier::checkLiteral(const Value &owner, const Literal &literal) {
  if (const Tensor *tensor = literal.asTensor())
    if (Error error = tensor->checkSize())
      Found.add(owner, llvm::toString(std::move(error)));
  if (literal.asTensor() && dtypeSize(literal.dtype()) > 1 &&
      TheModule.info().littleEndian == false)
    Found.add(owner, "its data is little-endian, and the model is big-endian");
  for (const Literal &element : literal.elements())
    checkLiteral(owner, element);
}

void Verifier::checkData() {
  llvm::DenseSet<StringRef> keys;
  for (Weight *weight : TheModule.weights()) {
    if (!keys.insert(weight->key()).second)
      Found.add(*weight, "another weight has the key " + quote(weight->key()));
    const Weight::Definition &definition = weight->definition();
    bool isDense = definition.storage == Weight::Storage::Inline ||
                   definition.storage == Weight::Storage::External;
    if (isDense && definition.compression.value_or(0) == 0) {
      if (Error error = definition.data.checkSize())
        Found.add(*weight, llvm::toString(std::move(error)));
    } else if (!isWellFormedShape(definition.data.shape())) {
      Found.add(*weight, shapeToString(definition.data.shape()) + " is no shape");
    }
  }
  llvm::DenseSet<const LiteralRecord *> checked;
  for (Constant *constant : TheModule.constants())
    if (checked.insert(&constant->record()).second)
      checkLiteral(*constant, constant->literal());
}

bool Verifier::checkOperand(const Value &user, Graph &graph, const Use &use) {
  Value *value = use.get();
  auto fail = [&](const Twine &problem) {
    std::string place = use.user() ? "operand " + std::to_string(use.operandNumber()) : "output";
    Found.add(user, "its " + place + " " + problem);
    return false;
  };
  if (!value)
    return fail("is missing");
  if (value->isErased())
    return fail("is " + describe(*value) + ", which was erased");
  if (value->graph() == &graph) {
    if (isa<CNode>(value) && !Defined[value])
      return fail("is " + describe(*value) + ", which does not come before it");
    return true;
  }
  if (&value->module() != &TheModule)
    return fail("belongs to another module");
  HasCaptures |= value->graph() != nullptr;
  auto *primitive = dyn_cast<Primitive>(value);
  if (primitive && primitive->placement() != Primitive::Placement::Table && !use.isCallee())
    return fail("is " + describe(*value) + ", which has no table entry to name it by");
  return true;
}

Error checkBuiltinOperands(Builtin builtin, StringRef opName, size_t count) {
  auto expect = [&](unsigned least, bool exactly) -> Error {
    if (count >= least && (!exactly || count == least))
      return Error::success();
    return makeError(escape(opName) + " takes " + (exactly ? "" : "at least ") + Twine(least) +
                     (least == 1 ? " operand" : " operands") + ", but has " + Twine(count));
  };
  switch (builtin) {
  case Builtin::Partial:
  case Builtin::Call:
    return expect(1, /*exactly=*/false);
  case Builtin::Switch:
    return expect(3, /*exactly=*/true);
  case Builtin::SwitchLayer:
  case Builtin::TupleGetItem:
  case Builtin::ListGetItem:
  case Builtin::Load:
    return expect(2, /*exactly=*/true);
  case Builtin::Depend:
  case Builtin::UpdateState:
    return expect(2, /*exactly=*/false);
  case Builtin::None:
  case Builtin::MakeTuple:
  case Builtin::MakeList:
    break;
  }
  return Error::success();
}

void Verifier::checkBuiltin(CNode &node, Builtin builtin) {
  if (Error error = checkBuiltinOperands(builtin, node.opName(), node.numArgs()))
    return Found.add(node, toString(std::move(error)));
  if (builtin == Builtin::Partial) {
    if (auto *graph = dyn_cast<Graph>(node.arg(0));
        graph && node.numArgs() - 1 > graph->numParameters())
      addBadCall(node, "it binds " + Twine(node.numArgs() - 1) + " arguments, but " +
                           describe(*graph) + " takes " + Twine(graph->numParameters()));
  } else if (builtin == Builtin::Call) {
    checkArity(node, node.arg(0), node.numArgs() - 1);
  } else if (builtin == Builtin::SwitchLayer) {
    if (CNode *arms = asBuiltin(node.arg(1), Builtin::MakeTuple); arms && arms->numArgs() == 0)
      Found.add(node, "it has no arms to choose from");
  }
}

/// Looks through one choice and one Partial: the forms that exports have.
void Verifier::checkArity(CNode &call, Value *callee, size_t numArgs) {
  // Views need sound operands, which only the nodes already checked are known to have.
  auto isChecked = [&](Value *value) { return isa<CNode>(value) && Defined[value]; };
  auto checkTarget = [&](Value *target) {
    size_t given = numArgs;
    if (auto partial = isChecked(target) ? PartialView::match(target) : std::nullopt) {
      given += partial->boundArgs().size();
      target = partial->target();
    }
    if (auto *graph = dyn_cast<Graph>(target); graph && given != graph->numParameters())
      addBadCall(call, "it passes " + Twine(given) + (given == 1 ? " argument" : " arguments") +
                           " to " + describe(*graph) + ", which takes " +
                           Twine(graph->numParameters()));
  };
  if (!Found.empty())
    return;
  auto layer = isChecked(callee) ? SwitchLayerView::match(callee) : std::nullopt;
  if (layer &&
      (!isChecked(layer->branches()) || !CheckedArms.insert({layer->branches(), numArgs}).second))
    return;
  if (auto choice = isChecked(callee) ? ChoiceView::match(callee) : std::nullopt)
    llvm::for_each(choice->arms(), checkTarget);
  else
    checkTarget(callee);
}

void Verifier::checkCall(CNode &node) {
  const Literal *literal = literalOf(node.callee());
  bool isData =
      isa<Weight>(node.callee()) || (literal && literal->kind() != Literal::Kind::ClassType &&
                                     literal->kind() != Literal::Kind::Opaque);
  if (isData)
    addBadCall(node, "it calls " + describe(*node.callee()) + ", which is no function");
  checkArity(node, node.callee(), node.numArgs());
}

void Verifier::checkGraph(Graph &graph) {
  for (CNode &node : graph.nodes()) {
    bool sound = true;
    for (Use &use : node.operandUses())
      sound &= checkOperand(node, graph, use);
    if (sound && !node.primitive())
      checkCall(node);
    else if (sound && node.builtin() != Builtin::None)
      checkBuiltin(node, node.builtin());
    Defined[&node] = true;
  }
  checkOperand(graph, graph, graph.outputUse());
}

void Verifier::checkBookkeeping() {
  ValueMap<size_t> numUses(TheModule);
  size_t numNodes = 0;
  for (Graph &graph : TheModule.graphs())
    graph.forEachUse([&](Use &use) { ++numUses[use.get()]; });

  llvm::DenseSet<StringRef> names;
  auto check = [&](const Value *value) {
    for (Use &use : value->uses())
      if (use.get() != value || *use.Previous != &use || use.Holder->isErased())
        Found.add(*value, "its list of uses is broken");
    if (value->countUses() != numUses[value])
      Found.add(*value, "its list of uses disagrees with the operands");
    if (value->hasExactName() && !names.insert(value->name()).second)
      Found.add(*value, "another value has the same name");
  };
  for (Graph &graph : TheModule.graphs()) {
    check(&graph);
    llvm::for_each(graph.parameters(), check);
    for (CNode &node : graph.nodes()) {
      check(&node);
      ++numNodes;
    }
  }
  llvm::for_each(TheModule.weights(), check);
  llvm::for_each(TheModule.constants(), check);
  llvm::for_each(TheModule.primitives(), check);
  if (numNodes != TheModule.numNodes())
    Found.add("the module's count of nodes is wrong");
}

Error Verifier::run(VerifyLevel level) {
  if (TheModule.numGraphs() == 0)
    return makeError("the model has no graph");
  checkHeader();
  checkData();
  for (Graph &graph : TheModule.graphs())
    checkGraph(graph);
  if (Found.empty() && HasCaptures)
    verifyCaptures(TheModule, Found);
  if (Found.empty() && level == VerifyLevel::Thorough)
    checkBookkeeping();
  if (NumBadCalls != 0 && NumBadCalls == Found.size())
    return llvm::make_error<BadCalls>(llvm::toString(Found.take()));
  return Found.take();
}

Error verify(const Module &module, VerifyLevel level) { return Verifier(module).run(level); }

} // namespace anf
