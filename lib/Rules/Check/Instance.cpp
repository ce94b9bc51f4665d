// Builds a pattern from its leaves up, and runs each operator at once, so that the next can be
// given options that suit its input.
#include "Instance.h"
#include "../Terms.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"
#include "anf/Ops/Shapes.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace anf::rules {

namespace {

struct Sample {
  Value *value;
  Literal content;
};
using Samples = SmallVector<Sample, 2>;

/// Where in the pattern a leaf stands.
struct Position {
  const OpInfo *user = nullptr;
  size_t index = 0;
  /// Of the tensor ahead of it, among the same node's inputs.
  std::optional<DType> neighbour;
};

class InstanceBuilder {
public:
  InstanceBuilder(const Rule &rule, Genes &genes);
  Instance run();

private:
  /// How much of its inputs' types the model records.
  enum class Typing : uint8_t { Static, Dynamic, Missing };
  enum Purpose : uint8_t { Own, Data, Hiding, FirstOption };

  Expected<Samples> make(const Expr &expr, const Position &position);
  Expected<Sample> makeNode(const Expr &expr, const Position &position);
  Expected<Sample> makeItem(const Expr &expr);
  Expected<Sample> makeOperator(const Expr &expr);
  Expected<Samples> makeInputs(const Expr &expr, Position position);
  Expected<Sample> makeOption(const Expr &owner, const OpInfo &info, const OptionInfo &option,
                              ArrayRef<int64_t> shape, const Position &position);
  Literal fit(const Expr &pattern, const Literal &drawn);
  Sample makeLeaf(const Expr &expr, const Position &position, unsigned element = 0);
  Sample makeTuple(const Samples &elements);
  Sample makeInput(StringRef name, const Literal &content, Picker hiding);
  Sample keep(Value *value, const Literal &content);

  const Rule &TheRule;
  Genes &Choices;
  Instance Result;
  Builder Nodes;
  DType UsualType;
  Typing Recorded;
  Oddities Odd = Oddities::All;
  SmallVector<double> Favourites;
  SmallVector<Shape> Shapes;
  std::map<unsigned, Samples> Bound;
};

} // namespace

static Graph &startModel(Instance &instance) {
  instance.module = std::make_unique<Module>();
  Graph &main = *instance.module->createGraph();
  main.setExactName("main");
  return main;
}

InstanceBuilder::InstanceBuilder(const Rule &rule, Genes &genes)
    : TheRule(rule), Choices(genes), Nodes(startModel(Result)) {
  Picker whole(genes, rule.numExprs, Own);
  UsualType = pickElementType(whole);
  Recorded = whole.oneOf({Typing::Static, Typing::Static, Typing::Static, Typing::Dynamic,
                          Typing::Dynamic, Typing::Missing});
  // The options are then attributes.
  if (whole.rarely(8))
    Result.module->editInfo().mindIRVersion = 1;
  // Apart, so that an overflow can be told from a NaN that was given.
  if (!rule.isExact)
    Odd = whole.oneOf({Oddities::None, Oddities::Specials, Oddities::Extremes});
  for (const Expr &condition : rule.conditions)
    forEachPart(condition, [&](const Expr &part) {
      if (std::optional<double> number = numberIn(part.literal))
        Favourites.push_back(*number);
    });
}

Sample InstanceBuilder::keep(Value *value, const Literal &content) {
  const Literal &first = content.elements().empty() ? content : content.elements().front();
  if (const Tensor *tensor = first.asTensor())
    Shapes.push_back(ops::shapeOf(tensor->shape()));
  Result.contents.push_back(content);
  return {value, content};
}

Sample InstanceBuilder::makeInput(StringRef name, const Literal &content, Picker hiding) {
  Type type = content.type();
  if (Recorded == Typing::Dynamic && type.isTensor()) {
    Shape shape = ops::shapeOf(type.shape());
    for (int64_t &size : shape)
      size = hiding.rarely(2) ? UnknownDim : size;
    type = Type::tensor(type.dtype(), shape);
  }
  Result.arguments.push_back(content);
  std::string unique = name.drop_front().rtrim('.').str();
  if (endsWith(name, "..."))
    unique += "." + std::to_string(Result.arguments.size());
  Parameter *input = Nodes.graph().addParameter(Recorded == Typing::Missing ? Type() : type);
  input->setExactName(Result.module->save("main:" + unique));
  return keep(input, content);
}

Sample InstanceBuilder::makeTuple(const Samples &elements) {
  SmallVector<Value *> values;
  std::vector<Literal> contents;
  for (const Sample &element : elements) {
    values.push_back(element.value);
    contents.push_back(element.content);
  }
  return {Nodes.makeTuple(values), Literal::tuple(std::move(contents))};
}

Sample InstanceBuilder::makeLeaf(const Expr &expr, const Position &position, unsigned element) {
  unsigned purpose = FirstOption * element;
  Picker picker(Choices, expr.id, purpose + Own), data(Choices, expr.id, purpose + Data);
  bool isNumber = position.user && takesNumber(*position.user, position.index);
  // Without types the matcher cannot refuse a mixture, which no export has.
  bool mayMix = Recorded != Typing::Missing || !position.user || position.user->numInputs != 2;
  DType dtype = position.neighbour.value_or(UsualType), other = pickElementType(picker);
  if (picker.rarely(8) && mayMix)
    dtype = other;
  if (position.user && position.user->name == "Select" && position.index < 2)
    dtype = position.index == 0 ? DType::Bool : UsualType;
  if (isNumber)
    dtype = isFloat(dtype) == picker.rarely(4) ? DType::I64 : DType::F32;

  Literal content = expr.literal;
  if (expr.kind != Expr::Fixed) {
    // Inputs are of ordinary size: no change of rounding can be blind to overflow.
    bool isTame = Odd == Oddities::Extremes && expr.kind != Expr::Known;
    Tensor tensor =
        pickTensor(data, dtype, isNumber ? Shape() : pickShape(picker, Shapes, Favourites),
                   isTame ? Oddities::None : Odd, Favourites);
    content = isNumber ? scalarAt(tensor, 0) : Literal::tensor(tensor);
  } else if (numberIn(content) && !content.asTensor()) {
    Tensor tensor = castTensor(llvm::cantFail(toTensor(content)), dtype);
    content = isNumber ? scalarAt(tensor, 0) : Literal::tensor(tensor);
  }
  if (expr.kind == Expr::Fixed || expr.kind == Expr::Known)
    return keep(Nodes.constant(content), content);
  return makeInput(expr.text.str() + (element > 0 && expr.kind != Expr::Run ? "..." : ""), content,
                   Picker(Choices, expr.id, purpose + Hiding));
}

static bool takesSequence(const OpInfo *info) {
  return info && llvm::is_contained(llvm::split("AddN Concat Stack StackExt", ' '), info->name);
}

Expected<Samples> InstanceBuilder::make(const Expr &expr, const Position &position) {
  if (auto known = Bound.find(expr.slot); known != Bound.end()) {
    for (Sample &sample : known->second)
      sample.value = sample.value ? sample.value : Nodes.constant(sample.content);
    return known->second;
  }
  Samples samples;
  if (expr.kind == Expr::Operator) {
    ANF_CHECK(makeNode(expr, position).moveInto(samples.emplace_back()));
  } else if (expr.kind == Expr::Run ||
             (expr.kind == Expr::Variable && takesSequence(position.user))) {
    int64_t count = Picker(Choices, expr.id, Own).below(3) + (expr.kind != Expr::Run);
    for (unsigned element = 1; element <= count; ++element)
      samples.push_back(makeLeaf(expr, {nullptr, 0, position.neighbour}, element));
    if (expr.kind != Expr::Run)
      samples = {makeTuple(samples)};
  } else {
    samples = {makeLeaf(expr, position)};
  }
  if (expr.slot != Expr::NoSlot)
    Bound[expr.slot] = samples;
  return samples;
}

Expected<Samples> InstanceBuilder::makeInputs(const Expr &expr, Position position) {
  Samples inputs;
  for (const Expr &operand : expr.operands) {
    ANF_TRY(samples, make(operand, position));
    llvm::append_range(inputs, samples);
    ++position.index;
    if (!inputs.empty() && inputs.back().content.asTensor())
      position.neighbour = inputs.back().content.dtype();
  }
  return inputs;
}

/// What was drawn, with the parts that the pattern fixes or has already bound put in.
Literal InstanceBuilder::fit(const Expr &pattern, const Literal &drawn) {
  if (pattern.kind == Expr::Fixed)
    return pattern.literal;
  if (pattern.kind != Expr::Tuple)
    return Bound.try_emplace(pattern.slot, Samples{{nullptr, drawn}}).first->second.front().content;
  std::vector<Literal> elements;
  for (const Expr &element : pattern.operands) {
    bool isDrawn = elements.size() < drawn.elements().size();
    elements.push_back(
        fit(element, isDrawn ? drawn.elements()[elements.size()] : Literal::integer(1)));
  }
  return Literal::tuple(std::move(elements));
}

/// It has a value if it is to be an operand that is no plain constant.
Expected<Sample> InstanceBuilder::makeOption(const Expr &owner, const OpInfo &info,
                                             const OptionInfo &option, ArrayRef<int64_t> shape,
                                             const Position &position) {
  const Expr *pattern = owner.findOption(option.name);
  if (!pattern && !owner.hasOtherOptions)
    return Sample{nullptr, *option.defaultValue};
  Picker picker(Choices, owner.id, FirstOption + (&option - info.options.data()));
  bool isFirst = pattern && &option == info.options.data() && option.operandSince == 0;
  bool isBias =
      isFirst && option.name == "bias" && pattern->kind != Expr::Fixed && picker.below(4) != 0;
  if (isBias || (pattern && pattern->kind == Expr::Operator)) {
    ANF_TRY(samples, make(*pattern, {nullptr, 0, position.neighbour}));
    return samples.front();
  }
  Literal value = pickOption(picker, info, option, shape);
  if (!pattern)
    return Sample{nullptr, value};
  if (isFirst && pattern->kind == Expr::Variable && value.isSequence() &&
      !Bound.count(pattern->slot) && picker.rarely(4)) {
    Bound[pattern->slot] = {makeInput(pattern->text, value, picker)};
    return Bound[pattern->slot].front();
  }
  return Sample{nullptr, fit(*pattern, value)};
}

Expected<Sample> InstanceBuilder::makeOperator(const Expr &expr) {
  const OpInfo &info = *Picker(Choices, expr.id, Own).oneOf<const OpInfo *>(expr.ops);
  ANF_TRY(inputs, makeInputs(expr, {&info}));
  Literal first = inputs.empty() ? Literal() : inputs.front().content;
  Type type = (first.elements().empty() ? first : first.elements().front()).type();
  Position after{.neighbour = type.isTensor() ? std::optional(type.dtype()) : std::nullopt};

  SmallVector<Value *> args, computed;
  for (const Sample &input : inputs)
    args.push_back(input.value);
  std::vector<Attribute> options;
  for (const OptionInfo &option : info.options) {
    ANF_TRY(sample, makeOption(expr, info, option, type.shape(), after));
    if (!sample.value) {
      options.emplace_back(option.name, sample.content);
    } else if (options.empty()) {
      computed.push_back(sample.value);
      inputs.push_back(sample);
    } else {
      return makeError("only the first options of " + info.name + " can be computed");
    }
  }
  for (const OptionExpr &attribute : expr.options)
    if (!info.findOption(attribute.name) && attribute.value.kind != Expr::Operator)
      options.emplace_back(attribute.name, fit(attribute.value, Literal::integer(1)));
  ANF_TRY(node, buildOp(Nodes, info.name, args, options, {}, computed));
  if (Recorded == Typing::Missing)
    node->setType({});

  SmallVector<Literal> operands;
  for (Value *arg : node->args())
    operands.push_back(operands.size() < inputs.size() ? inputs[operands.size()].content
                                                       : *literalOf(arg));
  OpCall call(*node, operands, &info);
  constexpr int64_t mostElements = 4096;
  call.setElementLimit(mostElements);
  ANF_TRY(content, runKernel(call));
  return keep(node, content);
}

Expected<Sample> InstanceBuilder::makeItem(const Expr &expr) {
  // To a leaf, this is an operator that takes a sequence.
  ANF_TRY(sequence, make(expr.operands[0], {findOp("Concat")}));
  ArrayRef<Literal> elements = sequence.front().content.elements();
  int64_t drawn = Picker(Choices, expr.id, Own).below(std::ssize(elements));
  std::optional<int64_t> index = expr.operands[1].kind == Expr::Operator
                                     ? std::nullopt
                                     : fit(expr.operands[1], Literal::integer(drawn)).asInteger();
  std::optional<size_t> position = pickedBy(index, elements.size());
  if (!position)
    return makeError("TupleGetItem: the index is out of range");
  return keep(Nodes.getItem(sequence.front().value, *index), elements[*position]);
}

Expected<Sample> InstanceBuilder::makeNode(const Expr &expr, const Position &position) {
  if (expr.builtin == Builtin::MakeTuple) {
    ANF_TRY(elements, makeInputs(expr, {nullptr, 0, position.neighbour}));
    return makeTuple(elements);
  }
  ANF_TRY(sample, expr.builtin == Builtin::TupleGetItem ? makeItem(expr) : makeOperator(expr));
  ++Result.numNodes;
  return sample;
}

Instance InstanceBuilder::run() {
  Expected<Samples> root = make(TheRule.pattern, {});
  if (root) {
    Result.root = cast<CNode>(root->front().value);
    Result.contents.push_back(root->front().content);
    Nodes.graph().setOutput(Result.root);
  } else {
    Result.refusal = llvm::toString(root.takeError());
  }
  return std::move(Result);
}

Instance makeInstance(const Rule &rule, Genes &genes) { return InstanceBuilder(rule, genes).run(); }

} // namespace anf::rules
