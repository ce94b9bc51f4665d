// The machine's side of applying an operator: reading its operands, and storing what it writes
// and gives (docs/running.md, "Storage").
#include "Machine.h"

#include "anf/Ops/Kernel.h"

namespace anf::eval {

/// How deeply a sequence may nest where an operator or the caller takes it whole.
static constexpr unsigned MaxNesting = 100;
/// How many functions deep to look, where one returns or passes on another.
static constexpr unsigned MaxFunctionLevel = 6;

Ref<Data> Machine::makeData(Datum value) { return new Data(std::move(value), ++NumStorages); }

Ref<Data> Machine::makeAlias(Data &source, Datum value) {
  Ref<Data> alias = new Data(std::move(value), source.storage);
  alias->version = source.version;
  alias->owner = source.owner;
  alias->source = &source;
  alias->isLoaded = source.isLoaded;
  return alias;
}

/// A sequence is taken apart, so that each element keeps its identity.
Ref<Object> Machine::makeObject(const Datum &value, unsigned depth) {
  if (const Literal *literal = Values.literalOf(value); literal && literal->isMonad())
    return new Token(literal->kind() == Literal::Kind::IOMonad);
  std::optional<Domain::Layout> layout = Values.layoutOf(value);
  if (!layout || depth > MaxNesting)
    return makeData(value);
  Ref<Sequence> sequence = new Sequence(layout->isList, ++NumStorages);
  for (size_t index = 0; index < layout->length; ++index)
    sequence->elements.push_back(
        makeObject(Values.element(value, static_cast<int64_t>(index)), depth + 1));
  return sequence;
}

/// Brings an alias, and those between it and the owner, up to date with the storage.
Error Machine::refresh(Data &alias) {
  SmallVector<Data *> stale;
  for (Data *link = &alias; link->version != link->owner->version; link = link->source.get())
    stale.push_back(link);
  for (Data *link : llvm::reverse(stale)) {
    link->value = link->source->value;
    link->version = link->owner->version;
    if (!link->view)
      continue;
    View &view = *link->view;
    view.operands.front() = link->value;
    Application again{*view.op, view.operands};
    ANF_CHECK(Values.apply(again));
    link->value =
        view.part ? Values.element(again.result, static_cast<int64_t>(*view.part)) : again.result;
  }
  return Error::success();
}

void Machine::recordRead(const Data &data, const Context &context, bool isOfLoaded) {
  if (Options.history && !data.isConstant)
    Options.history->reads.push_back({.storage = data.storage,
                                      .version = data.version,
                                      .moment = context.moment,
                                      .place = context.place,
                                      .value = data.value.term,
                                      .isOfLoaded = isOfLoaded});
}

void Machine::recordRead(const Sequence &sequence, const Context &context) {
  if (Options.history && sequence.isList)
    Options.history->reads.push_back({.storage = sequence.storage,
                                      .version = sequence.version,
                                      .moment = context.moment,
                                      .place = context.place,
                                      .value = nullptr});
}

Error Machine::write(Data &target, Datum value, const Application &application) {
  if (target.isConstant)
    return makeError("it writes to a constant");
  ANF_CHECK(refresh(target));
  Data &owner = *target.owner;
  uint64_t version = owner.version + 1;
  // The aliases catch up when they are next read. What was loaded never does, so it is told.
  for (Data *link = &target; link; link = link->source.get()) {
    Datum before = link->value;
    if (link == &owner || link->isLoaded) {
      link->value = value;
      link->version = version;
    }
    if (!link->view)
      continue;
    link->view->operands.front() = link->source->value;
    ANF_CHECK(Values.writeThrough(*link->view, before, Datum(value)).moveInto(value));
  }
  if (Options.history)
    Options.history->writes.push_back({.storage = owner.storage,
                                       .version = version,
                                       .moment = application.moment,
                                       .place = application.op.site,
                                       .value = owner.value.term,
                                       .result = application.result.term,
                                       .weight = owner.weight});
  return Error::success();
}

/// A function is known by what it does to fresh symbols, as if whoever receives it called it once.
Expected<Datum> Machine::readFunction(const Function &function, Context &context, unsigned depth) {
  if (!Symbols)
    return failAt(context, "a function stands where a tensor or a number must");
  if (!function.plan) {
    SmallVector<Datum> bound(function.bound.size());
    for (size_t index = 0; index < bound.size(); ++index)
      ANF_CHECK(read(*function.bound[index], context, depth + 1).moveInto(bound[index]));
    return Symbols->partial(function.primitive, bound);
  }

  ArrayRef<Parameter *> open = function.plan->graph->parameters();
  open = open.drop_front(std::min(open.size(), function.bound.size()));
  auto arity = static_cast<unsigned>(open.size());
  if (FunctionLevel == MaxFunctionLevel) {
    SkippedFunction = true;
    return Symbols->function(arity, nullptr);
  }
  Args args(function.bound.begin(), function.bound.end());
  for (unsigned position = 0; position < arity; ++position)
    args.push_back(makeObject(Symbols->argument(FunctionLevel, position, *open[position])));

  ++FunctionLevel;
  ANF_TRY(returned, runToEnd(function, args, context));
  context.moment = returned.ready;
  ANF_TRY(result, read(*returned.object, context, depth + 1));
  --FunctionLevel;
  return Symbols->function(arity, &result);
}

Expected<Datum> Machine::read(Object &object, Context &context, unsigned depth) {
  if (auto *data = dyn_cast<Data>(&object)) {
    if (!data->isLoaded && data->version != data->owner->version)
      if (Error error = refresh(*data))
        return failAt(context, toString(std::move(error)));
    recordRead(*data, context, data->isLoaded);
    return data->value;
  }
  if (const auto *token = dyn_cast<Token>(&object))
    return Values.constant(token->isIO ? Literal::ioMonad() : Literal::uMonad());

  // Sequences can share their parts, and so be exponentially larger than the run that built them.
  if (depth > 0)
    ANF_CHECK(countStep(context));
  if (depth > MaxNesting) {
    HitLimit = true;
    return failAt(context, "a value is nested over the limit of " + Twine(MaxNesting) + " deep");
  }
  if (const auto *function = dyn_cast<Function>(&object))
    return readFunction(*function, context, depth);
  const auto &sequence = cast<Sequence>(object);
  recordRead(sequence, context);
  SmallVector<Datum, 4> elements(sequence.elements.size());
  for (size_t index = 0; index < elements.size(); ++index)
    ANF_CHECK(read(*sequence.elements[index], context, depth + 1).moveInto(elements[index]));
  return Values.sequence(sequence.isList, elements);
}

/// Goes by the values at hand, so that a pass which makes a token or an option evident in the
/// graph does not seem to change the effects.
Effects Machine::effectsOf(const Operator &op, Effects ofTokens, ArrayRef<Datum> operands) {
  Effects effects = op.effects;
  if (Symbols && op.info && !op.info->writesOnlyIf.empty() && effects.has(Effects::Writes)) {
    SmallVector<Literal, 12> known;
    for (const Datum &operand : operands) {
      const Literal *literal = Values.literalOf(operand);
      known.push_back(literal ? *literal : Literal::boolean(true));
    }
    Expected<Literal> option = OpCall(*op.node, known, op.info).option(op.info->writesOnlyIf);
    if (!llvm::errorToBool(option.takeError()) && (option->isNone() || option->asBool() == false))
      effects =
          effects & (Effects::IO | Effects::Random | Effects::Communicates | Effects::Unknown);
  }
  return effects | ofTokens;
}

static bool isViewOperator(const Operator &op) {
  if (op.info)
    return op.info->has(OpInfo::View);
  return op.builtin == Builtin::None && endsWith(op.node->opName(), "View");
}

/// Where the table does not say, an operator may write each weight that it is given as a
/// reference, and its first operand if more than a token says that it writes.
static SmallVector<unsigned, 2> findTargets(const Operator &op, ArrayRef<Ref<Object>> args) {
  SmallVector<unsigned, 2> targets;
  bool isDescribed = op.info && !op.info->writtenOperands.empty();
  for (unsigned index = 0; index < args.size() && !isViewOperator(op); ++index) {
    const auto *data = dyn_cast<Data>(args[index].get());
    if (!data)
      continue;
    if (isDescribed
            ? llvm::is_contained(op.info->writtenOperands, index)
            : data->weight || (index == 0 && op.effects.has(Effects::Writes) && !data->isConstant))
      targets.push_back(index);
  }
  return targets;
}

Ref<Object> Machine::makeResult(const Application &application, ArrayRef<Ref<Object>> args) {
  const Operator &op = application.op;
  auto *first = args.empty() ? nullptr : dyn_cast<Data>(args.front().get());
  if (!first || first->isConstant || op.builtin != Builtin::None)
    return makeObject(application.result);
  bool wroteFirst = llvm::any_of(
      application.writes, [](const Application::Write &write) { return write.operand == 0; });
  if (wroteFirst && ((op.info && op.info->has(OpInfo::ReturnsTarget)) ||
                     startsWith(op.node->opName(), "Inplace")))
    return first;

  Ref<Object> result = makeObject(application.result);
  // Reshape and its like copy.
  if (!isViewOperator(op))
    return result;
  auto share = [&](Ref<Object> &object, std::optional<size_t> part) {
    if (const auto *data = dyn_cast<Data>(object.get())) {
      Ref<Data> alias = makeAlias(*first, data->value);
      alias->view.reset(
          new View{&op, {application.operands.begin(), application.operands.end()}, part});
      object = alias;
    }
  };
  if (auto *sequence = dyn_cast<Sequence>(result.get()))
    for (size_t part = 0; part < sequence->elements.size(); ++part)
      share(sequence->elements[part], part);
  else
    share(result, std::nullopt);
  return result;
}

Expected<Ref<Object>> Machine::applyOperator(const Operator &op, Args &args, Context &context) {
  Effects ofTokens;
  while (!args.empty() && isa<Token>(*args.back()))
    ofTokens |= cast<Token>(*args.pop_back_val()).isIO ? Effects(Effects::IO)
                                                       : Effects::Reads | Effects::Writes;
  if (op.info && op.info->has(OpInfo::View))
    ofTokens = {};
  if (StringRef name = op.node->opName();
      name.consume_front("ListInplace") && !args.empty() && isa<Sequence>(*args.front()))
    return changeList(name, args, context);
  size_t firstRead = Options.history ? Options.history->reads.size() : 0;
  SmallVector<Datum, 6> operands(args.size());
  for (size_t index = 0; index < args.size(); ++index)
    ANF_CHECK(read(*args[index], context).moveInto(operands[index]));

  Application application{op, operands, effectsOf(op, ofTokens, operands)};
  application.moment = context.moment;
  if (Symbols && application.effects.has(Effects::Writes)) {
    application.targets = findTargets(op, args);
    application.writesWeight = llvm::any_of(application.targets, [&](unsigned index) {
      return cast<Data>(*args[index]).weight != nullptr;
    });
  }
  if (Error error = Values.apply(application))
    return failAt(context, toString(std::move(error)));
  for (const Application::Write &written : application.writes) {
    auto *target = dyn_cast<Data>(args[written.operand].get());
    if (Error error = target ? write(*target, written.value, application)
                             : makeError("it writes to a value that is no tensor"))
      return failAt(context, toString(std::move(error)));
  }
  // A view reads no element of its source.
  if (Options.history && op.info && op.info->has(OpInfo::View))
    Options.history->reads.resize(firstRead);
  if (Options.history)
    for (Access &access : llvm::drop_begin(Options.history->reads, firstRead))
      if (!access.result)
        access.result = application.result.term;
  return makeResult(application, args);
}

} // namespace anf::eval
