// To run a definition or infer its type, it is built in a module of its own.
#include "anf/Ops/Composition.h"

#include "Definitions.h"
#include "OptionForms.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Gradient.h"
#include "anf/Ops/ShapeRule.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

namespace anf {

namespace {
/// Ends a definition. `Composition::build` catches it.
struct Stopped {
  std::string message;
  bool isNotKnown;
};
/// For a value, or for each of its elements. Null is zero.
using Adjoints = SmallVector<Value *, 1>;
} // namespace

void Composition::stop(Error error) {
  bool isNotKnown = error.isA<NotKnown>();
  throw Stopped{toString(std::move(error)), isNotKnown};
}

Expected<Value *> Composition::build(Builder &builder, const OptionReader &options,
                                     ArrayRef<Value *> operands) {
  return build(builder, options, operands, *options.info()->definition);
}

Expected<Value *> Composition::build(Builder &builder, const OptionReader &options,
                                     ArrayRef<Value *> operands,
                                     function_ref<Formula(Composition &)> definition) {
  Composition composition(builder, options, operands);
  try {
    Value *result = definition(composition).value();
    ANF_CHECK(composition.takeError());
    return result;
  } catch (const Stopped &stopped) {
    return stopped.isNotKnown ? llvm::make_error<NotKnown>(stopped.message)
                              : makeError(stopped.message);
  }
}

void Composition::require(bool holds, const Twine &otherwise) {
  if (Error earlier = takeError())
    stop(std::move(earlier));
  if (!holds)
    stop(makeError(otherwise));
}

Formula Composition::operator[](unsigned index) {
  require(index < Operands.size(), "operand " + Twine(index) + " is missing");
  return of(Operands[index]);
}

Formula Composition::value(StringRef name) {
  const OpInfo &info = *Options.info();
  const OptionInfo *option = info.findOption(name);
  std::optional<unsigned> index =
      option ? ops::operandOf(info, *option, Operands.size()) : std::nullopt;
  return index ? of(Operands[*index]) : constant(literal(name));
}

bool Composition::has(StringRef name) { return value(name).type() != Type::none(); }

Shape Composition::integers(StringRef name, size_t count) {
  Shape values = integers(name);
  if (values.size() == 1)
    return Shape(count, values[0]);
  require(values.size() >= count, "'" + name + "' must be one integer or " + Twine(count));
  return {values.end() - count, values.end()};
}

Shape Composition::dims(Formula x, size_t leastRank) {
  Shape shape = x.shape();
  require(shape.size() >= leastRank, "an operand must have rank " + Twine(leastRank) + " or more");
  return shape;
}

Shape Composition::sizes(Formula x, size_t leastRank) {
  Shape shape = dims(x, leastRank);
  if (llvm::is_contained(shape, UnknownDim))
    stop(llvm::make_error<NotKnown>("it needs a static shape"));
  return shape;
}

/// The nodes that `result` needs, from the id `first` on, in the order in which they were made.
static std::vector<CNode *> nodesBehind(Value *result, size_t first) {
  llvm::SetVector<CNode *, std::vector<CNode *>> found;
  auto add = [&](Value *value) {
    if (isa<CNode>(value) && value->id() >= first)
      found.insert(cast<CNode>(value));
  };
  add(result);
  for (size_t next = 0; next < found.size(); ++next)
    llvm::for_each(found[next]->args(), add);
  std::vector<CNode *> nodes = found.takeVector();
  llvm::sort(nodes, [](CNode *a, CNode *b) { return a->id() < b->id(); });
  return nodes;
}

/// Takes the adjoints of `result` back to the sources, which `adjoints` lists and then holds.
static Error sweepBack(FormulaBuilder &formulas, Value *result, const Adjoints &seed, size_t first,
                       llvm::DenseMap<Value *, Adjoints> &adjoints) {
  auto isActive = [&](Value *value) { return adjoints.count(value) != 0; };
  auto add = [&](Value *value, size_t element, Value *part) {
    if (!part || !isActive(value))
      return;
    Adjoints &parts = adjoints[value];
    parts.resize(std::max(parts.size(), element + 1));
    parts[element] =
        parts[element] ? (formulas.of(parts[element]) + formulas.of(part)).value() : part;
  };
  std::vector<CNode *> active;
  for (CNode *node : nodesBehind(result, first)) {
    Type type = node->type();
    bool holdsFloats = !(type.isTensor() || type.isScalar()) || isFloat(type.dtype());
    if (holdsFloats && llvm::any_of(node->args(), isActive) && adjoints.try_emplace(node).second)
      active.push_back(node);
  }
  for (size_t element = 0; element < seed.size(); ++element)
    add(result, element, seed[element]);

  for (CNode *node : llvm::reverse(active)) {
    Adjoints own = adjoints[node];
    if (own.empty())
      continue;
    const OpInfo *info = findOp(*node);
    if (auto item = GetItemView::match(node)) {
      add(item->sequence(), *literalOf(item->index())->asInteger(), own[0]);
    } else if (SequenceView::match(node)) {
      for (auto [element, part] : llvm::zip(node->args(), own))
        add(element, 0, part);
    } else if (!info || !info->gradient) {
      return makeError("there is no gradient rule for '" + node->opName() + "', which defines it");
    } else {
      SmallVector<bool> needed(llvm::map_range(node->args(), isActive));
      GradientCall call(formulas.nodes(), *node, own, needed);
      Error ofRule = info->gradient(call);
      ANF_CHECK(llvm::joinErrors(call.takeError(), std::move(ofRule)));
      for (auto [operand, element, part] : call.contributions())
        add(node->arg(operand), element.value_or(0), part);
    }
  }
  return Error::success();
}

Formula Composition::pullBack(Formula y, Formula dy, Formula x) {
  require(isFloat(x.dtype()), "it takes floats");
  Shape shape = dims(y);
  if (dims(dy) != shape)
    dy = countElements(dims(dy)) == 1 ? dy.reshape({}).broadcastLike(y) : dy.reshapeLike(y);
  llvm::DenseMap<Value *, Adjoints> adjoints{{x.value(), {}}};
  if (Error error = sweepBack(*this, y.value(), {dy.value()}, FirstId, adjoints))
    stop(std::move(error));
  const Adjoints &found = adjoints[x.value()];
  return found.empty() ? x.filled(0) : of(found[0]);
}

Error ops::differentiateDefinition(GradientCall &call) {
  const CNode &node = call.node();
  SmallVector<Value *> operands = node.args().take_front(countDataArgs(node)).vector();
  size_t first = node.module().idLimit();
  ANF_TRY(result, Composition::build(call.nodes(), call, operands));
  Adjoints seed;
  for (size_t element = 0; element < std::max<size_t>(node.type().elements().size(), 1); ++element)
    seed.push_back(call.hasAdjoint(element) ? call.adjoint(element).value() : nullptr);
  llvm::DenseMap<Value *, Adjoints> adjoints;
  for (unsigned index = 0; index < operands.size(); ++index)
    if (call.needs(index))
      adjoints[operands[index]];
  ANF_CHECK(sweepBack(call, result, seed, first, adjoints));
  for (unsigned index = 0; index < operands.size(); ++index) {
    // A value that is passed twice gets its whole adjoint once.
    Adjoints parts = call.needs(index) ? std::exchange(adjoints[operands[index]], {}) : Adjoints();
    for (unsigned element = 0; element < parts.size(); ++element) {
      if (parts[element] && operands[index]->type().isSequence())
        call.giveElement(index, element, call.of(parts[element]));
      else if (parts[element])
        call.give(index, call.of(parts[element]));
    }
  }
  return Error::success();
}

namespace {
/// A graph whose parameters stand for the tensors of one call. Its other operands are constants.
struct Scratch {
  Scratch() : builder(*module.createGraph()) {
    module.editInfo().mindIRVersion = NewestMindIRVersion;
  }
  void addOperand(const Type &type, const Literal *value) {
    auto isTensor = [](const Literal &literal) { return literal.asTensor() != nullptr; };
    if (value && !isTensor(*value) && llvm::none_of(value->elements(), isTensor))
      operands.push_back(module.constant(*value));
    else
      operands.push_back(module.main().addParameter(type.withoutRefKey()));
  }

  Module module;
  Builder builder;
  SmallVector<Value *> operands;
};
} // namespace

static bool hasStaticShapes(const Type &type) {
  return type.isSequence()
             ? !type.hasDynamicLength() && llvm::all_of(type.elements(), hasStaticShapes)
         : type.isTensor() ? type.hasStaticShape() && isNumeric(type.dtype())
                           : type.isKnown();
}

Expected<Fact> ops::inferDefinition(ShapeCall &call) {
  Scratch scratch;
  for (const Fact &fact : call.facts())
    scratch.addOperand(fact.type(), fact.value());
  Expected<Value *> result = Composition::build(scratch.builder, call, scratch.operands);
  if (result)
    return Fact((*result)->type());
  if (llvm::all_of(call.facts(), [](const Fact &fact) { return hasStaticShapes(fact.type()); }))
    return result.takeError();
  // It may have failed only for want of a size.
  llvm::consumeError(result.takeError());
  return notKnown();
}

Expected<Literal> ops::runDefinition(OpCall &call) {
  Scratch scratch;
  llvm::DenseMap<const Value *, Literal> values;
  for (const Literal &operand : call.operands()) {
    if (operand.asTensor())
      ANF_CHECK(call.checkedTensor(operand).takeError());
    scratch.addOperand(operand.type(), &operand);
    values[scratch.operands.back()] = operand;
  }
  ANF_TRY(result, Composition::build(scratch.builder, call, scratch.operands));
  auto valueOf = [&](const Value *value) {
    return literalOf(value) ? *literalOf(value) : values[value];
  };
  for (CNode *node : nodesBehind(result, 0)) {
    std::vector<Literal> operands;
    for (Value *arg : node->args()) {
      operands.push_back(valueOf(arg));
      if (arg->hasOneUse())
        values.erase(arg);
    }
    if (SequenceView::match(node)) {
      values[node] = Literal::tuple(std::move(operands));
    } else if (auto item = GetItemView::match(node)) {
      std::optional<size_t> position = item->position(operands[0].elements().size());
      if (!position)
        return makeError("a sequence has too few elements");
      values[node] = operands[0].elements()[*position];
    } else {
      OpCall step(*node, operands);
      step.takeSettingsOf(call);
      ANF_TRY(value, runKernel(step));
      values[node] = value;
    }
  }
  return valueOf(result);
}

} // namespace anf
