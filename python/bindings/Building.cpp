// The part of Editor that makes values.
#include "Editor.h"

#include "IR/Problems.h"
#include "Ops/OptionForms.h"
#include "Passes.h"
#include "anf/Formats/MindIR/Encoding.h"
#include "anf/IR/Describe.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"
#include "anf/Support/Escape.h"

namespace anf::python {

void Editor::chooseGraph(const std::optional<Handle<Graph>> &graph) {
  if (graph)
    resolve(*graph);
  ChosenGraph = graph;
}

void Editor::placeNewNodes(ArrayRef<Value *> operands) {
  Graph *graph = ChosenGraph ? cast<Graph>(ChosenGraph->value) : nullptr;
  bool hasOffered = Offered && !Offered->isErased();
  if (!graph && hasOffered)
    graph = Offered->graph();
  for (Value *operand : operands)
    if (!graph && isa<CNode, Parameter>(operand))
      graph = operand->graph();
  if (!graph)
    graph = &TheRewriter->module().main();
  graph->checkNotErased();

  bool fitsAhead =
      hasOffered && Offered->graph() == graph && llvm::all_of(operands, [&](Value *operand) {
        return !isa<CNode>(operand) || operand->graph() != graph ||
               Order.isBefore(*cast<CNode>(operand), *Offered);
      });
  TheRewriter->insertAt(*graph, fitsAhead ? Offered : nullptr);
  for (Value *operand : operands)
    noteUse(*operand, *graph);
}

void Editor::checkApplication(Value &callee, size_t numArgs) {
  auto *primitive = dyn_cast<Primitive>(&callee);
  if (primitive)
    check(checkBuiltinOperands(primitive->builtin(), primitive->opName(), numArgs), Failure::Edit);
  AreCallsInDoubt |= !primitive || primitive->builtin() != Builtin::None;
}

Value *Editor::finishNode(CNode &node, const std::optional<Type> &type) {
  if (type || !isModest(node.type()))
    node.setType(type.value_or(Type()));
  if (Offered)
    Built.push_back(&node);
  return &node;
}

static CNode *buildBuiltin(Builder &builder, Builtin builtin, ArrayRef<Value *> args) {
  const Literal *last = args.empty() ? nullptr : literalOf(args.back());
  if (builtin == Builtin::MakeTuple)
    return builder.makeTuple(args);
  if (builtin == Builtin::MakeList)
    return builder.makeList(args);
  if (builtin == Builtin::Partial)
    return builder.partial(args[0], args.drop_front());
  if (builtin == Builtin::Switch)
    return builder.switchOf(args[0], args[1], args[2]);
  if (builtin == Builtin::Load)
    return builder.load(args[0], args[1]);
  if ((builtin == Builtin::TupleGetItem || builtin == Builtin::ListGetItem) && last &&
      last->asInteger())
    return builder.getItem(args[0], *last->asInteger());
  CNode *node = builder.apply(builder.module().primitive(builtin), args);
  if (builtin == Builtin::Depend || builtin == Builtin::UpdateState)
    node->copyTypeFrom(*args[0]);
  return node;
}

/// MindSpore's arithmetic takes tensors of one type, so a number gets that of the input beside it.
static void widenNumbers(Builder &builder, MutableArrayRef<Value *> inputs,
                         ArrayRef<Editor::Operand> given) {
  // The last, since the first of a Select is its condition.
  auto backwards = llvm::reverse(inputs);
  auto model = llvm::find_if(backwards, [](Value *input) { return input->type().isTensor(); });
  if (model == backwards.end() || !isNumeric((*model)->type().dtype()))
    return;
  DType dtype = (*model)->type().dtype();
  for (auto [input, operand] : llvm::zip(inputs, given)) {
    const Literal *number = literalOf(input);
    if (!number || !(number->asInteger() || number->asFloat()))
      continue;
    if (number->asFloat() && !isFloat(dtype))
      throw Failure(Failure::Type, "a float cannot stand beside a tensor of " + dtypeName(dtype));
    Literal precise = operand.exact ? Literal::real(*operand.exact, DType::F64) : *number;
    input = builder.constant(Literal::tensor(convertTensor(take(anf::toTensor(precise)), dtype)));
  }
}

Literal optionValue(const OptionInfo *option, const Literal &given) {
  if (option && option->encoding == OptionInfo::Encoding::DType && given.asString())
    if (std::optional<DType> dtype = dtypeNamed(given.text()))
      return Literal::elementType(*dtype);
  if (option && option->defaultValue && option->defaultValue->asBool() && !given.asBool() &&
      !given.asInteger())
    throw Failure(Failure::Type, "the option " + quote(option->name) + " is true or false");
  return given;
}

static Literal operandFor(const OptionInfo &option, ArrayRef<Attribute> given,
                          const Module &module) {
  const auto *found =
      llvm::find_if(given, [&](const Attribute &entry) { return entry.name == option.name; });
  if (found == given.end() && !option.defaultValue)
    throw Failure(Failure::Edit, "the option " + quote(option.name) + " must be given");
  return take(ops::encodeOption(option, found == given.end() ? *option.defaultValue : found->value,
                                module.info(), /*asOperand=*/true),
              Failure::Edit);
}

Value *Editor::op(const std::string &name, const Operands &inputs, const Options &options,
                  const std::optional<Type> &type) {
  checkOperands(inputs);
  for (const auto &option : options)
    checkOperands(option.second);
  Step step(*this);
  SmallVector<Value *> values = valuesOf(inputs);
  if (Builtin builtin = classifyBuiltin(name); builtin != Builtin::None) {
    if (!options.empty())
      throw Failure(Failure::Edit, name + " takes no options");
    checkApplication(*step.rewriter.module().primitive(builtin), values.size());
    placeNewNodes(values);
    return finishNode(*buildBuiltin(step.rewriter, builtin, values), type);
  }

  const OpInfo *info = findOp(name);
  if (!info && (!type || !mindir::canSpellOperator(name, Primitive::Placement::Table)))
    throw Failure(Failure::Edit, "there is no operator " + quote(name) + suggestOperator(name) +
                                     " (to build one that is not declared, give its `type`)");
  if (info && info->has(OpInfo::Elementwise) && info->numInputs > 1)
    widenNumbers(step.rewriter, values, inputs);
  // Options that are computed are passed as operands, and so must be all those ahead of them.
  std::vector<Attribute> constants;
  SmallVector<Value *> leading;
  for (const auto &[key, given] : options) {
    const OptionInfo *option = info ? info->findOption(key) : nullptr;
    if (!given.handle) {
      constants.emplace_back(key, optionValue(option, given.literal));
      continue;
    }
    if (!option)
      throw Failure(Failure::Edit, name + " has no option " + quote(key) + " that takes a Value");
    size_t index = option - info->options.data();
    leading.resize(std::max(leading.size(), index + 1));
    leading[index] = given.handle->value;
  }
  for (size_t index = 0; index < leading.size(); ++index)
    if (!leading[index])
      leading[index] = step.rewriter.constant(
          operandFor(info->options[index], constants, step.rewriter.module()));
  placeNewNodes(llvm::to_vector(llvm::concat<Value *>(values, leading)));
  CNode *node =
      take(buildOp(step.rewriter, name, values, constants, type.value_or(Type()), leading),
           Failure::Edit);
  if (Error error = type ? Error::success() : inferType(*node).takeError()) {
    node->erase();
    check(std::move(error), Failure::Edit);
  }

  return finishNode(*node, type);
}

Value *Editor::call(const Operand &callee, const Operands &args, const std::optional<Type> &type) {
  checkOperands(callee);
  checkOperands(args);
  Step step(*this);
  SmallVector<Value *> operands = valuesOf(args);
  Value *function = valueOf(callee);
  checkApplication(*function, args.size());
  operands.push_back(function);
  placeNewNodes(operands);
  operands.pop_back();
  return finishNode(*step.rewriter.apply(function, operands), type);
}

Value *Editor::constant(const Operand &value) {
  checkOperands(value);
  Step step(*this);
  return valueOf(value);
}

Value *Editor::addWeight(const std::string &key, const Tensor &data) {
  Step step(*this);
  if (key.empty() || step.rewriter.module().info().littleEndian == false)
    throw Failure(Failure::Edit, key.empty() ? "a weight needs a key" : "the model is big-endian");
  return step.rewriter.module().addWeight(key, data);
}

Value *Editor::addGraph(const std::string &name) {
  Step step(*this);
  Graph *graph = step.rewriter.module().createGraph(name);
  graph->setOutput(step.rewriter.constant(Literal::none()));
  return graph;
}

Value *Editor::addParameter(const Handle<Graph> &graph, const Type &type, const std::string &name) {
  Graph &owner = resolve(graph);
  Step step(*this);
  AreCallsInDoubt = HasChanged = true;
  return owner.addParameter(type, name);
}

} // namespace anf::python
