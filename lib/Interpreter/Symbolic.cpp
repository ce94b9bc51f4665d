// The domain of symbols: an operator is an uninterpreted function of its name, attributes and
// operands, unless those are all constants or it is a Select. A view, a copy and a write in place
// stand for the pure operators that give the same value.
#include "Symbolic.h"

#include "Seeds.h"

#include "anf/IR/Layout.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Fact.h"
#include "anf/Support/Escape.h"
#include <cmath>

namespace anf::eval {

static SmallVector<const Term *, 8> termsOf(ArrayRef<Datum> values) {
  SmallVector<const Term *, 8> terms;
  for (const Datum &value : values)
    terms.push_back(value.term);
  return terms;
}

static const Type *recordedTypeOf(const Value &value) {
  return value.typeRecord() ? &value.typeRecord()->get() : nullptr;
}

Datum Symbolic::sequence(bool isList, ArrayRef<Datum> elements) {
  return {.term = Table.sequence(isList, termsOf(elements))};
}

std::optional<Domain::Layout> Symbolic::layoutOf(const Datum &value) {
  const Term &term = *value.term;
  if (term.literal && term.literal->isSequence())
    return Layout{term.literal->kind() == Literal::Kind::List, term.literal->elements().size()};
  if (term.kind == Term::Kind::Tuple || term.kind == Term::Kind::List)
    return Layout{term.kind == Term::Kind::List, term.operands.size()};
  if (const Type *type = term.literal ? nullptr : term.sequenceType())
    return Layout{type->kind() == Type::Kind::List, type->elements().size()};
  return std::nullopt;
}

Datum Symbolic::argument(unsigned level, unsigned position, const Parameter &parameter) {
  if (isMonad(&parameter))
    return constant(parameter.type().kind() == Type::Kind::IOMonad ? Literal::ioMonad()
                                                                   : Literal::uMonad());
  // Functions share these symbols, so each shape of sequence needs symbols of its own.
  const Type *type = recordedTypeOf(parameter);
  SmallVector<const Term *, 1> tag;
  if (type && type->isSequence())
    tag.push_back(Table.constant(Literal::string(type->str())));
  else
    type = nullptr;
  int64_t number = (int64_t(level) << 32) + position;
  const Term *term =
      Table.get({.kind = Term::Kind::Argument, .number = number, .operands = tag}, type);
  term->origin[Which] = &parameter;
  return {.term = term};
}

Datum Symbolic::function(unsigned arity, const Datum *result) {
  Term key{.kind = Term::Kind::Function, .number = arity};
  if (result)
    key.operands = result->term;
  return {.term = Table.get(key)};
}

Datum Symbolic::partial(const Primitive *primitive, ArrayRef<Datum> bound) {
  if (!primitive && bound.size() == 1)
    return bound.front();
  return {.term = Table.get({.kind = Term::Kind::Partial,
                             .operation = primitive ? Table.operation(*primitive) : nullptr,
                             .operands = termsOf(bound)})};
}

const Term *Symbolic::build(const ops::PureForm &form, ArrayRef<const Term *> inputs,
                            const Operator &op, const Type &type) {
  size_t left = form.steps.size();
  auto apply = [&](StringRef opName, ArrayRef<const Term *> operands) {
    const Type *known = --left == 0 && type.isKnown() ? Table.save(type.withoutRefKey()) : nullptr;
    if (opName == "MakeTuple")
      return Table.sequence(/*isList=*/false, operands);
    const Term *term = Table.fold(Table.get({.kind = Term::Kind::Apply,
                                             .operation = Table.operation(opName),
                                             .operands = operands,
                                             .node = op.node},
                                            known));
    if (!term->literal) {
      term->origin[Which] = op.site;
      Log.computed.push_back(term);
    }
    return term;
  };
  return form.build(inputs, [&](const Literal &literal) { return Table.constant(literal); }, apply);
}

/// The node's own record is the more exact, but a call of a primitive has none.
static Type typeOfOperand(const Operator &op, ArrayRef<const Term *> operands, unsigned index) {
  Type recorded = op.site == op.node ? op.site->arg(index)->type() : Type();
  return recorded.isKnown() ? recorded : operands[index]->type();
}

const std::vector<ops::ViewForm> *Symbolic::formsOfView(const Operator &op,
                                                        ArrayRef<const Term *> operands) {
  if (!op.info || !op.info->has(OpInfo::View) || operands.empty() ||
      !llvm::all_of(operands.drop_front(), [](const Term *option) { return option->literal; }))
    return nullptr;
  Type type = typeOfOperand(op, operands, 0);
  auto [entry, isNew] =
      ViewForms[type].try_emplace({op.info, {operands.begin() + 1, operands.end()}});
  if (isNew) {
    SmallVector<Literal, 4> options;
    for (const Term *option : operands.drop_front())
      options.push_back(*option->literal);
    entry->second = ops::pureFormsOfView(*op.info, type, options);
  }
  return entry->second ? &*entry->second : nullptr;
}

/// Null if the operator is no view, or has no such form.
const Term *Symbolic::viewAsCopy(const Operator &op, ArrayRef<const Term *> operands) {
  const std::vector<ops::ViewForm> *forms = formsOfView(op, operands);
  if (!forms)
    return nullptr;
  Type type = op.site->type();
  if (!ops::givesSeveralViews(*op.info))
    return build(forms->front().read, operands.front(), op, type);
  SmallVector<const Term *> parts;
  for (const ops::ViewForm &form : *forms)
    parts.push_back(
        build(form.read, operands.front(), op,
              parts.size() < type.elements().size() ? type.elements()[parts.size()] : Type()));
  return Table.sequence(/*isList=*/false, parts);
}

/// What a write leaves in its target; null if it is to count as an effect. An assignment to a
/// weight is one, and any other write matters only by what is read afterwards.
const Term *Symbolic::writeAsValue(const Application &application,
                                   ArrayRef<const Term *> operands) {
  const Operator &op = application.op;
  if (!op.info || application.effects != (Effects::Reads | Effects::Writes) ||
      application.targets.size() != 1 ||
      (application.writesWeight && !startsWith(op.info->name, "Inplace")))
    return nullptr;
  SmallVector<Type, 4> types;
  for (unsigned index = 0; index < operands.size(); ++index)
    types.push_back(typeOfOperand(op, operands, index));
  std::optional<ops::PureForm> form = ops::pureFormOfWrite(*op.info, types);
  return form ? build(*form, operands, op, types.front()) : nullptr;
}

Expected<Datum> Symbolic::writeThrough(const View &view, const Datum &before, const Datum &after) {
  SmallVector<const Term *, 8> operands = termsOf(view.operands);
  if (const std::vector<ops::ViewForm> *forms = formsOfView(*view.op, operands))
    if (const std::optional<ops::PureForm> &back = (*forms)[view.part.value_or(0)].writeBack)
      return Datum{.term = build(*back, {operands.front(), after.term}, *view.op,
                                 typeOfOperand(*view.op, operands, 0))};
  return Datum{.term = Table.get(
                   {.kind = Term::Kind::WrittenThrough, .operands = termsOf({before, after})})};
}

bool onlyReshapes(const OpInfo &info) {
  StringRef name = info.name;
  return name == "BroadcastTo" || name == "Reshape" || name == "ExpandDims" || name == "Squeeze";
}

/// Whether the term is a boolean in another form: as a tensor, a scalar or a number.
static bool convertsBoolean(const Term &apply) {
  StringRef name = apply.operation->info->name;
  const Type &source = apply.operands.front()->type();
  return (source.isScalar() || source.isTensor()) && source.dtype() == DType::Bool &&
         (name == "ScalarToTensor" || name == "TensorToScalar" || name == "ScalarBool" ||
          name == "Cast" || name == "ScalarCast");
}

/// The value of every element, if the term is a constant of booleans that are all alike.
static std::optional<bool> uniformFlag(const Term &term) {
  if (!term.literal)
    return std::nullopt;
  Expected<Tensor> mask = toTensor(*term.literal);
  if (llvm::errorToBool(mask.takeError()) || mask->dtype() != DType::Bool)
    return std::nullopt;
  StringRef flags = mask->bytes();
  if (flags.empty() || flags.find_first_not_of(flags.front()) != StringRef::npos)
    return std::nullopt;
  return flags.front() != 0;
}

/// The operand that alone decides an `and` or an `or` with a constant, as in the test of a loop
/// that both counts and looks at data. Null for any other term.
static const Term *decidingOperand(const Term &apply) {
  StringRef name = apply.operation->info->name;
  if ((name != "LogicalAnd" && name != "LogicalOr") || apply.operands.size() != 2)
    return nullptr;
  for (unsigned index : {0, 1})
    if (std::optional<bool> flag = uniformFlag(*apply.operands[index]))
      return apply.operands[*flag == (name == "LogicalOr") ? index : 1 - index];
  return nullptr;
}

namespace {
/// A condition without the negations, conversions and changes of shape around it.
struct Condition {
  explicit Condition(const Term *term) : core(term) {
    while (core->kind == Term::Kind::Apply && core->operation->info && !core->operands.empty()) {
      const OpInfo &info = *core->operation->info;
      if (const Term *deciding = decidingOperand(*core)) {
        core = deciding;
        continue;
      }
      if (info.name == "LogicalNot" || info.name == "BoolNot")
        isNegated = !isNegated;
      else if (!onlyReshapes(info) && !convertsBoolean(*core))
        break;
      core = core->operands.front();
    }
  }
  const Term *core;
  bool isNegated = false;
};
} // namespace

Expected<size_t> Symbolic::ask(const CNode &node, const Term *subject, size_t numIndices,
                               bool isNegated) {
  const Term *term = Table.get({.kind = Term::Kind::Question,
                                .number = static_cast<int64_t>(numIndices),
                                .operands = subject});
  if (auto known = Answers.find(term); known != Answers.end())
    return known->second;
  Expected<size_t> answer =
      Path.answer(Which, {term, node, numIndices == 0 ? 2 : numIndices, isNegated});
  if (answer) {
    Answers[term] = *answer;
    Log.tests.push_back({term, &node, *answer});
  }
  return answer;
}

/// The operands of a term that applies this binary operator to anything and a constant integer.
static std::optional<std::pair<const Term *, int64_t>> withInteger(const Term &term,
                                                                   StringRef opName) {
  if (term.kind != Term::Kind::Apply || !term.operation->info ||
      term.operation->info->name != opName || term.operands.size() != 2)
    return std::nullopt;
  const Tensor *tensor =
      term.operands[1]->literal ? term.operands[1]->literal->asTensor() : nullptr;
  if (!tensor || tensor->dtype() != DType::I32 || tensor->numElements() != 1)
    return std::nullopt;
  return std::pair(term.operands[0], readIntegers(*tensor).front());
}

Expected<bool> Symbolic::decide(const CNode &node, const Datum &value) {
  Condition condition(value.term);
  if (std::optional<bool> flag = uniformFlag(*condition.core))
    return *flag != condition.isNegated;
  std::optional<bool> &isOneBoolean = condition.core->skeleton->isOneBoolean;
  isOneBoolean = isOneBoolean.value_or(true);
  // `index mod n == k` asks what a switch_layer of n arms does.
  constexpr int64_t mostArms = 1000;
  auto test = withInteger(*condition.core, "Equal");
  auto modulo = test ? withInteger(*test->first, "FloorMod") : std::nullopt;
  if (modulo && modulo->second > 1 && modulo->second <= mostArms &&
      modulo->first->type().isTensor() && isInteger(modulo->first->type().dtype())) {
    ANF_TRY(position, pick(node, {.term = modulo->first}, modulo->second));
    return (static_cast<int64_t>(position) == test->second) != condition.isNegated;
  }
  ANF_TRY(answer, ask(node, condition.core, 0, condition.isNegated));
  return (answer == 0) != condition.isNegated;
}

Expected<size_t> Symbolic::pick(const CNode &node, const Datum &index, size_t count) {
  return ask(node, index.term, count, /*isNegated=*/false);
}

static bool hasOneElement(const Type &type) {
  return type.isScalar() || (type.isTensor() && countElements(type.shape()) == 1);
}

/// The operand that a Select takes whole; null if it may mix the two, or broadcasts one.
Expected<const Term *> Symbolic::select(const Operator &op, ArrayRef<const Term *> operands) {
  Type result = op.site->type().hasStaticShape() ? op.site->type() : operands[1]->type();
  for (const Term *arm : operands.drop_front())
    if (result.hasStaticShape() && arm->type().hasStaticShape() &&
        arm->type().shape() != result.shape())
      return nullptr;

  Condition condition(operands.front());
  if (condition.core->literal) {
    std::optional<bool> flag = uniformFlag(*condition.core);
    return flag ? operands[*flag != condition.isNegated ? 1 : 2] : nullptr;
  }
  std::optional<bool> &isOneBoolean = condition.core->skeleton->isOneBoolean;
  if (!isOneBoolean)
    isOneBoolean = hasOneElement(condition.core->type()) || hasOneElement(operands[0]->type());
  if (!*isOneBoolean)
    return nullptr;
  if (operands[1] == operands[2])
    return operands[1];
  ANF_TRY(holds, decide(*op.site, {.term = operands.front()}));
  return operands[holds ? 1 : 2];
}

const Operation *Symbolic::operationOf(const Operator &op) {
  if (op.builtin != Builtin::None)
    return Table.operation(op.builtin == Builtin::Call ? "call" : "item");
  const NodeNotes *notes = op.node->notes();
  return Table.operation(*op.node->primitive(), notes ? notes->attributes : AttributeList());
}

const Term *Symbolic::draw(const Operator &op, Term key, const Type *type) {
  key.kind = Term::Kind::Draw;
  key.number = Which;
  key.number += 2 * NumDraws[Table.get(key, type)->skeleton]++;
  const Term *term = Table.get(key, type);

  // Only the table's description of an operator can show that it has no seed.
  SmallVector<Literal, 8> known;
  for (const Term *operand : key.operands)
    known.push_back(operand->literal ? *operand->literal : Literal::integer(1));
  term->isSeeded = !op.info || !op.info->kernel || seedOf(OpCall(*op.node, known, op.info));
  return term;
}

void Symbolic::recordEffect(Application &application, const Term *term) {
  const Operator &op = application.op;
  Effects streams = Effects::IO | Effects::Communicates;
  if (!op.info || (op.info->writtenOperands.empty() && !op.info->has(OpInfo::MayAlias)))
    streams |= Effects::Writes;
  Log.events.push_back({term, op.site, application.moment, application.effects & streams});
  for (unsigned target : application.targets) {
    const Term *written =
        Table.get({.kind = Term::Kind::Written, .number = target, .operands = term},
                  &term->operands[target]->type());
    written->origin[Which] = op.site;
    application.writes.push_back({target, {.term = written}});
  }
}

/// The operand that arithmetic with a 0 or a 1 gives back exactly; otherwise the term. Random
/// tensors cannot show that of a value which hardly varies.
static const Term *withoutNeutralOperand(const Term *term) {
  const OpInfo *info = term->kind == Term::Kind::Apply ? term->operation->info : nullptr;
  if (!info || term->operands.size() != 2 || !term->type().hasStaticShape())
    return term;
  StringRef name = info->name;
  bool isProduct = name == "Mul" || name == "Muls", isQuotient = name == "RealDiv" || name == "Div";
  if (!isProduct && !isQuotient && name != "Add" && name != "Sub")
    return term;
  DType dtype = term->type().dtype();
  // Only -0 leaves every float as it is when added.
  double neutral = isProduct || isQuotient ? 1 : name == "Add" && isFloat(dtype) ? -0.0 : 0;
  auto isNeutral = [&](double number) {
    return number == neutral && std::signbit(number) == std::signbit(neutral);
  };
  for (unsigned index = isProduct || name == "Add" ? 0 : 1; index < 2; ++index) {
    const Term *constant = term->operands[index], *other = term->operands[1 - index];
    if (!constant->literal || other->type().withoutRefKey() != term->type() ||
        !(isFloat(dtype) || (isInteger(dtype) && !isQuotient)))
      continue;
    std::optional<Tensor> numbers = llvm::expectedToOptional(toTensor(*constant->literal));
    // The recorded type may be wrong, so the constant itself must show that it changes no type.
    bool keepsDType = numbers && (constant->literal->asTensor()
                                      ? numbers->dtype() == dtype
                                      : isInteger(numbers->dtype()) ||
                                            (isFloat(dtype) && isFloat(numbers->dtype())));
    if (keepsDType && (numbers->shape().empty() || numbers->shape() == term->type().shape()) &&
        numbers->numElements() <= Fact::MostElements &&
        llvm::all_of(readDoubles(*numbers), isNeutral))
      return other;
  }
  return term;
}

Error Symbolic::apply(Application &application) {
  const Operator &op = application.op;
  SmallVector<const Term *, 8> operands = termsOf(application.operands);
  bool mustBeKept = !application.effects.isPure() && application.effects != Effects::Reads;
  const Term *&term = application.result.term;
  if (!mustBeKept && op.info && op.info->name == "Select" && operands.size() == 3) {
    ANF_CHECK(select(op, operands).moveInto(term));
    if (term)
      return Error::success();
  }

  if (!mustBeKept && op.info && op.info->has(OpInfo::Snapshot) && operands.size() == 1)
    term = operands.front();
  else if (!mustBeKept)
    term = viewAsCopy(op, operands);
  else if (term = writeAsValue(application, operands); term)
    application.writes.push_back({application.targets.front(), {.term = term}});
  if (term)
    return Error::success();

  Term key{.kind = Term::Kind::Apply,
           .operation = operationOf(op),
           .operands = operands,
           .node = op.node};
  const Type *type = recordedTypeOf(*op.site);
  term = application.effects.has(Effects::Random) ? draw(op, key, type) : Table.get(key, type);
  if (type)
    Terms::learnType(term, *type);
  if (const Term *same = withoutNeutralOperand(term); same != term && !mustBeKept) {
    term = same;
    return Error::success();
  }
  if (mustBeKept)
    recordEffect(application, term);
  else if (term = Table.fold(term); term->kind == Term::Kind::Apply)
    Log.computed.push_back(term);
  if (!term->literal)
    term->origin[Which] = op.site;
  return Error::success();
}

Error Symbolic::run(const Program &program, ArrayRef<const Term *> args, uint64_t maxSteps) {
  Log.written.clear();
  Log.events.clear();
  Log.tests.clear();
  Log.computed.clear();
  Log.arms.clear();
  Log.history.clear();
  Log.races.clear();
  Answers.clear();
  NumDraws.clear();

  SmallVector<Datum> values;
  for (const Term *arg : args)
    values.push_back({.term = arg});
  // A rewrite need not keep the order that comes from capturing a value, but may rely on it.
  ANF_TRY(
      result,
      Engine.run(program, values,
                 {.maxSteps = maxSteps, .history = &Log.history, .capturesOrder = Which == After}));

  Log.result = result.term;
  Log.races = Log.history.findRaces();
  if (Log.history.writes.empty())
    return Error::success();
  for (const Weight *weight : TheModule.weights())
    if (const Datum *value = Engine.writtenValue(*weight))
      Log.written["weight " + quote(weight->key())] = value->term;
  for (unsigned index = 0; index < args.size(); ++index)
    if (const Datum *value = Engine.writtenArgument(index))
      Log.written["input " + std::to_string(index)] = value->term;
  return Error::success();
}

} // namespace anf::eval
