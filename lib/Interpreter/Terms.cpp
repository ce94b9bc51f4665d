// Interns terms, and applies the few rules that bring equal values to one form.
#include "Terms.h"

#include "anf/Ops/ShapeRule.h"

namespace anf::eval {

/// The number that a draw has in a skeleton.
static constexpr int64_t AnyDraw = -1;

const Type &Term::type() const {
  static const Type unknown;
  return skeleton->recordedType ? *skeleton->recordedType : unknown;
}

bool Term::hasHeadOf(const Term &other) const {
  return kind == other.kind && (number == other.number || kind == Kind::Draw) &&
         operation == other.operation && literal == other.literal &&
         operands.size() == other.operands.size();
}

bool Terms::KeyInfo::isEqual(const Term &key, const Term *term) {
  return term != getEmptyKey() && term != getTombstoneKey() && key.hash == term->hash &&
         key.number == term->number && key.hasHeadOf(*term) && key.operands == term->operands;
}

Term *Terms::create(const Term &key) {
  auto *term = new (Arena.Allocate<Term>()) Term(key);
  if (!key.operands.empty())
    term->operands = term->operands.copy(Arena);
  term->id = Count++;
  term->skeleton = term;
  term->varies = key.kind == Term::Kind::Input || key.kind == Term::Kind::Argument ||
                 key.kind == Term::Kind::Draw ||
                 llvm::any_of(key.operands, [](const Term *operand) { return operand->varies; });
  return term;
}

/// The check is of what a model computes, so it ignores the fields that we do not model.
static Literal withoutExtra(const Literal &literal) {
  if (const Tensor *tensor = literal.asTensor(); tensor && !tensor->extra().empty())
    return Literal::tensor(tensor->withExtra({}));
  auto holdsTensors = [](const Literal &element) {
    return element.asTensor() || element.isSequence();
  };
  if (!literal.isSequence() || llvm::none_of(literal.elements(), holdsTensors))
    return literal;
  std::vector<Literal> elements;
  for (const Literal &element : literal.elements())
    elements.push_back(withoutExtra(element));
  return literal.kind() == Literal::Kind::List ? Literal::list(elements) : Literal::tuple(elements);
}

const Term *Terms::constant(const Literal &literal) {
  auto [entry, isNew] = Constants.try_emplace(withoutExtra(literal));
  if (isNew) {
    entry->second = create({.kind = Term::Kind::Constant, .literal = &entry->first});
    if (literal.asTensor())
      entry->second->recordedType = save(literal.type());
  }
  return entry->second;
}

const Term *Terms::get(const Term &wanted, const Type *type) {
  Term key = wanted;
  uint64_t hash = static_cast<uint64_t>(key.kind) + (static_cast<uint64_t>(key.number) << 8);
  auto mix = [&](uint64_t part) { hash = (hash ^ (hash >> 29) ^ part) * 0x9e3779b97f4a7c15; };
  mix(key.operation ? uint64_t(key.operation->id + 1) << 40 : 0);
  bool hasDraws = key.kind == Term::Kind::Draw && key.number != AnyDraw;
  for (const Term *operand : key.operands) {
    mix(operand->id);
    hasDraws |= operand->skeleton != operand;
  }
  key.hash = static_cast<unsigned>(hash >> 32);
  if (auto found = Table.find_as(key); found != Table.end())
    return *found;

  Term *term = create(key);
  Table.insert(term);
  if (hasDraws) {
    SmallVector<const Term *> skeletons;
    for (const Term *operand : key.operands)
      skeletons.push_back(operand->skeleton);
    key.operands = skeletons;
    if (key.kind == Term::Kind::Draw)
      key.number = AnyDraw;
    term->skeleton = get(key, type);
  } else if (type) {
    term->recordedType = type;
    learnType(term, *type);
  }
  return term;
}

void Terms::learnType(const Term *term, const Type &type) {
  if (!term->sequenceType() && type.isSequence() && !type.hasDynamicLength())
    term->skeleton->learnedSequenceType = &type;
}

static bool areConstants(ArrayRef<const Term *> terms) {
  return llvm::all_of(terms, [](const Term *term) { return term->literal != nullptr; });
}

static std::vector<Literal> literalsOf(ArrayRef<const Term *> constants) {
  std::vector<Literal> literals;
  for (const Term *term : constants)
    literals.push_back(*term->literal);
  return literals;
}

/// The sequence whose items these are, all of them and in order; or null.
static const Term *findWhole(bool isList, ArrayRef<const Term *> elements) {
  if (elements.front()->kind != Term::Kind::Item)
    return nullptr;
  const Term *whole = elements.front()->operands.front();
  const Type *type = whole->sequenceType();
  if (!type || type->elements().size() != elements.size() ||
      (type->kind() == Type::Kind::List) != isList)
    return nullptr;
  int64_t position = 0;
  for (const Term *element : elements)
    if (element->kind != Term::Kind::Item || element->operands.front() != whole ||
        element->number != position++)
      return nullptr;
  return whole;
}

const Term *Terms::sequence(bool isList, ArrayRef<const Term *> elements) {
  if (areConstants(elements))
    return constant(isList ? Literal::list(literalsOf(elements))
                           : Literal::tuple(literalsOf(elements)));
  if (const Term *whole = findWhole(isList, elements))
    return whole;
  return get({.kind = isList ? Term::Kind::List : Term::Kind::Tuple, .operands = elements});
}

const Term *Terms::item(const Term *sequence, int64_t position) {
  if (sequence->literal)
    return constant(sequence->literal->elements()[position]);
  if (sequence->kind == Term::Kind::Tuple || sequence->kind == Term::Kind::List)
    return sequence->operands[position];
  const Type *type = sequence->sequenceType();
  const Term *item = get({.kind = Term::Kind::Item, .number = position, .operands = sequence},
                         type ? &type->elements()[position] : nullptr);
  llvm::copy(sequence->origin, item->origin);
  return item;
}

static int64_t countBytes(const Literal &literal) {
  auto bytes = static_cast<int64_t>(literal.asTensor() ? literal.asTensor()->bytes().size() : 8);
  for (const Literal &element : literal.elements())
    bytes += countBytes(element);
  return bytes;
}

std::optional<Literal> Terms::evaluate(const Term &apply) {
  const OpInfo *info = apply.operation->info;
  if (!info || !info->kernel || !areConstants(apply.operands) || FoldingBudget <= 0)
    return std::nullopt;
  std::vector<Literal> operands = literalsOf(apply.operands);
  auto isLarge = [](const Literal &operand) { return countBytes(operand) > (1 << 16); };
  if (!FoldsLargeTensors && llvm::any_of(operands, isLarge)) {
    SkippedFold = true;
    return std::nullopt;
  }
  OpCall call(*apply.node, operands, info);
  call.setElementLimit(std::min(FoldingBudget / 8 + 1, OpCall::DefaultElementLimit));
  Expected<Literal> result = runKernelAheadOfTime(call);
  if (llvm::errorToBool(result.takeError()))
    return std::nullopt;
  FoldingBudget -= countBytes(*result);
  return *result;
}

/// What the type of its one operand says of an operator such as Shape or Size.
static Fact factFromOperandType(const Term &apply) {
  const OpInfo *info = apply.operation->info;
  if (!info || apply.operands.size() != 1 ||
      (apply.type().isTensor() && isFloat(apply.type().dtype())))
    return {};
  Expected<Fact> fact = inferOperator(*apply.node, Fact(apply.operands.front()->type()), *info);
  return llvm::errorToBool(fact.takeError()) ? Fact() : *fact;
}

const Term *Terms::fold(const Term *apply) {
  if (apply->folded)
    return apply->folded;
  if (std::optional<Literal> value = evaluate(*apply))
    return apply->folded = constant(*value);
  Fact fact = factFromOperandType(*apply);
  if (fact.value())
    return apply->folded = constant(*fact.value());
  if (!fact.hasLength() || apply->operation->info->name != "Shape")
    return apply->folded = apply;

  // A shape that is known in part is a tuple of constants and of its own items.
  learnType(apply, *save(fact.type()));
  SmallVector<const Term *> dims;
  for (const Fact &dim : fact.elements())
    dims.push_back(dim.value() ? constant(*dim.value()) : item(apply, std::ssize(dims)));
  return apply->folded = sequence(/*isList=*/false, dims);
}

const Operation *Terms::intern(Operation operation) {
  llvm::hash_code hash = llvm::hash_value(operation.name);
  for (const auto &[name, value] : operation.attributes)
    hash = llvm::hash_combine(hash, name, value.hash());
  for (auto [known, end] = Operations.equal_range(hash); known != end; ++known)
    if (known->second.name == operation.name && known->second.attributes == operation.attributes)
      return &known->second;
  operation.id = static_cast<uint32_t>(Operations.size());
  return &Operations.emplace(hash, std::move(operation))->second;
}

const Operation *Terms::operation(const Primitive &primitive, AttributeList ofNode) {
  const Operation *&known = OperationOf[{&primitive, ofNode.record()}];
  if (known)
    return known;
  Operation operation{.name = primitive.opName().str()};
  if (primitive.placement() != Primitive::Placement::Python)
    operation.info = findOp(primitive.opName());
  for (AttributeList attributes : {primitive.attributes(), ofNode})
    for (const Attribute &attribute : attributes)
      operation.attributes[attribute.name] = withoutExtra(attribute.value);
  return known = intern(std::move(operation));
}

} // namespace anf::eval
