#include "Program.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/ShapeRule.h"

namespace anf::tracing {

static Value *createMark(Module &module, StringRef text) {
  return module.createConstant(*module.record(Literal::string(text)));
}

Program::Program(Module &module)
    : unclear(createMark(module, "unclear")), lost(createMark(module, "lost")), Nodes(module) {
  Nodes.insertAtEnd(createGraph());
}

Graph &Program::createGraph() {
  Graph *graph = module().createGraph();
  graph->setOutput(constant(Literal::none()));
  return *graph;
}

Value *Program::constant(const Literal &literal) {
  // Sharing a large one would read all of it, to hash it.
  if (literal.asTensor() && literal.asTensor()->numElements() > Fact::MostElements)
    return module().createConstant(*module().record(literal));
  return module().constant(literal.isMonad() ? Literal::uMonad() : literal);
}

Value *Program::truth(bool holds) {
  return constant(Literal::tensor(tensorOfIntegers(DType::Bool, {}, int64_t{holds})));
}

Value *Program::filler(const Type &type) {
  if (type.isSequence())
    return constant(Literal::tuple({}));
  if (type.isScalar())
    return constant(scalarAt(tensorOfDoubles(type.dtype(), {}, 0.0), 0));
  Shape shape(type.shape().begin(), type.shape().end());
  for (int64_t &size : shape)
    size = std::max<int64_t>(size, 0);
  return checked(Formulas.op("Zeros", {}, {{"shape", shape}, {"dtype", type.dtype()}}));
}

Fact Program::factOf(Value *value) const {
  if (const Literal *literal = literalOf(value))
    return Fact::of(*literal);
  if (auto known = Facts.find(value); known != Facts.end())
    return known->second;
  auto sequence = SequenceView::match(value);
  if (!sequence)
    return value->type().withoutRefKey();
  std::vector<Fact> elements;
  for (Value *element : sequence->elements())
    elements.push_back(factOf(element));
  return Fact::sequence(sequence->isList() ? Type::Kind::List : Type::Kind::Tuple,
                        std::move(elements));
}

Value *Program::settle(CNode &node, const Fact &fact) {
  if (fact.value())
    return constant(*fact.value());
  node.setType(fact.type().withoutRefKey());
  if (!fact.elements().empty())
    Facts[&node] = fact;
  return &node;
}

Primitive &Program::copyOf(const Primitive &original, const CNode &site) {
  if (site.notes() && !site.notes()->attributes.entries().empty()) {
    std::vector<Attribute> attributes = site.notes()->attributes.entries().vec();
    for (const Attribute &attribute : original.attributes())
      if (!site.notes()->attributes.find(attribute.name))
        attributes.push_back(attribute);
    return *module().primitive(original.opName(), attributes);
  }
  Primitive *&primitive = Primitives[&original];
  if (!primitive)
    primitive = module().primitive(original.opName(), original.attributes().entries());
  return *primitive;
}

Value *Program::infer(CNode &node, const Type &recorded) {
  SmallVector<Fact> operands;
  for (Value *arg : node.args())
    operands.push_back(factOf(arg));
  const OpInfo *info = findOp(node);
  Fact fact = info ? take(inferOperator(node, operands, *info)) : Fact();
  // A file's types may be those of another call of the graph, so they are a last resort.
  if (!fact.type().isKnown()) {
    fact = recorded;
  } else if (fact.type().isTensor() && !fact.type().rank() && recorded.rank() &&
             llvm::all_of(operands, [](const Fact &operand) {
               return !operand.type().isTensor() || operand.type().rank();
             })) {
    fact = Type::tensor(fact.type().dtype(), Shape(*recorded.rank(), UnknownDim));
  }
  return settle(node, fact);
}

Value *Program::apply(StringRef opName, ArrayRef<Value *> operands) {
  return opName == "MakeTuple" ? Nodes.makeTuple(operands) : infer(*Nodes.op(opName, operands));
}

Value *Program::item(Value *sequence, size_t index) {
  if (const Literal *literal = literalOf(sequence))
    return constant(literal->elements()[index]);
  if (auto spelled = SequenceView::match(sequence))
    return spelled->elements()[index];
  auto known = Facts.find(sequence);
  Fact fact = known != Facts.end() ? known->second.elements()[index]
                                   : Fact(sequence->type().elements()[index]);
  return settle(*Nodes.getItem(sequence, static_cast<int64_t>(index)), fact);
}

Value *Program::checked(Formula formula) {
  if (Error error = Formulas.takeError())
    refuse(toString(std::move(error)));
  return formula.value();
}

Value *Program::single(Value *value) {
  Formula given = Formulas.of(value);
  Value *result = checked(given.castTo(given.dtype()).reshape({}));
  return result == value || !isa<CNode>(result) ? result : infer(*cast<CNode>(result));
}

Value *Program::isAmong(Value *number, int64_t first, int64_t second) {
  if (std::optional<int64_t> known = integerIn(number))
    return truth(known == first || known == second);
  Value *wide = checked(Formulas.of(single(number)).castTo(DType::I64));
  auto equals = [&](int64_t other) {
    return apply("Equal",
                 {wide, constant(Literal::tensor(tensorOfIntegers(DType::I64, {}, other)))});
  };
  Value *isFirst = equals(first);
  return either(isFirst, equals(second));
}

Value *Program::negation(Value *condition) {
  auto *node = dyn_cast<CNode>(condition);
  if (node && node->opName() == "LogicalNot" && node->arg(0)->type() == node->type())
    return node->arg(0);
  return apply("LogicalNot", condition);
}

Value *Program::both(Value *first, Value *second) {
  if (literalOf(first))
    std::swap(first, second);
  if (std::optional<int64_t> known = integerIn(second))
    return *known ? first : second;
  return apply("LogicalAnd", {first, second});
}

Value *Program::either(Value *first, Value *second) {
  if (literalOf(first))
    std::swap(first, second);
  if (std::optional<int64_t> known = integerIn(second))
    return *known ? second : first;
  return apply("LogicalOr", {first, second});
}

} // namespace anf::tracing
