// The machine's structural operators: all the Builtins but the call.
#include "Machine.h"

#include "anf/Ops/Elements.h"

namespace anf::eval {

/// The number in a scalar, or in a tensor of one element, of booleans or integers.
static Expected<int64_t> integerIn(const Literal &literal, const char *role) {
  Expected<Tensor> tensor = toTensor(literal);
  if (!llvm::errorToBool(tensor.takeError()) && tensor->numElements() == 1 &&
      !isFloat(tensor->dtype()))
    return readIntegers(*tensor).front();
  return makeError(Twine(role) + " must be one boolean or integer, but is " + literal.type().str());
}

/// A negative index counts from the end.
static Expected<size_t> positionOf(const Literal &index, size_t length, const char *role) {
  Expected<int64_t> position = integerIn(index, role);
  if (!position)
    return position.takeError();
  auto count = static_cast<int64_t>(length);
  if (*position < -count || *position >= count)
    return makeError(Twine(role) + " is " + Twine(*position) + ", which is outside [" +
                     Twine(-count) + ", " + Twine(count) + ")");
  return *position < 0 ? *position + count : *position;
}

Expected<Ref<Object>> Machine::choose(const Operator &op, Args &args, Context &context) {
  Expected<Datum> condition = read(*args[0], context);
  if (!condition)
    return condition.takeError();
  bool holds = false;
  if (const Literal *known = Values.literalOf(*condition)) {
    // MindSpore takes an integer as an index into (false, true).
    Expected<size_t> position = positionOf(*known, 2, "the condition");
    if (!position)
      return failAt(context, toString(position.takeError()));
    holds = *position == 1;
  } else if (Error error = Symbols->decide(*op.site, *condition).moveInto(holds)) {
    return error;
  }
  if (Symbols)
    Symbols->took(*op.site, holds ? 0 : 1);
  return args[holds ? 1 : 2];
}

/// Also switch_layer, which indexes a tuple of functions and takes the index first.
Expected<Ref<Object>> Machine::getItem(const Operator &op, Args &args, Context &context) {
  if (op.builtin == Builtin::SwitchLayer)
    std::swap(args[0], args[1]);
  Expected<Datum> index = read(*args[1], context);
  if (!index)
    return index.takeError();
  const Literal *knownIndex = Values.literalOf(*index);

  std::optional<size_t> length;
  const auto *sequence = dyn_cast<Sequence>(args[0].get());
  const auto *data = dyn_cast<Data>(args[0].get());
  if (sequence) {
    length = sequence->elements.size();
  } else if (data) {
    if (Symbols && op.site == op.node && op.builtin != Builtin::SwitchLayer)
      if (const TypeRecord *type = op.site->arg(0)->typeRecord())
        Symbols->learnType(data->value, type->get());
    if (std::optional<Domain::Layout> layout = Values.layoutOf(data->value))
      length = layout->length;
  }

  if (!length) {
    if (!data || Values.literalOf(data->value))
      return failAt(context, "it indexes a value that is no tuple or list");
    if (std::optional<int64_t> position = knownIndex ? knownIndex->asInteger() : std::nullopt)
      return makeObject(Values.element(data->value, *position));
    return applyOperator(op, args, context);
  }
  if (*length == 0)
    return failAt(context, "it indexes an empty sequence");

  Expected<size_t> position = knownIndex ? positionOf(*knownIndex, *length, "the index")
                                         : Symbols->pick(*op.site, *index, *length);
  if (!position)
    return failAt(context, toString(position.takeError()));
  if (Symbols && op.builtin == Builtin::SwitchLayer)
    Symbols->took(*op.site, *position);
  if (sequence)
    return sequence->elements[*position];
  return makeObject(Values.element(data->value, static_cast<int64_t>(*position)));
}

/// In MindSpore the result is the reference itself, so a later write shows through it. A run on
/// symbols keeps the value that was loaded, which no schedule can change, and records who reads
/// it, so that the check can tell whether the two meanings agree.
Expected<Ref<Object>> Machine::load(Ref<Object> reference, Context &context) {
  auto *data = dyn_cast<Data>(reference.get());
  if (!Symbols || !data || data->isConstant)
    return reference;
  if (Error error = refresh(*data))
    return failAt(context, toString(std::move(error)));
  recordRead(*data, context, /*isOfLoaded=*/false);
  Options.history->reads.back().result = data->value.term;
  Ref<Data> loaded = makeAlias(*data, data->value);
  loaded->isLoaded = true;
  return loaded;
}

static Ref<Object> bind(MutableArrayRef<Ref<Object>> args) {
  auto *function = new Function;
  if (const auto *target = dyn_cast<Function>(args.front().get())) {
    function->plan = target->plan;
    function->scope = target->scope;
    function->primitive = target->primitive;
    function->bound = target->bound;
    args = args.drop_front();
  }
  function->bound.append(std::make_move_iterator(args.begin()),
                         std::make_move_iterator(args.end()));
  return function;
}

/// The verifier checks this only where a node names the operator.
static bool hasRightArity(Builtin builtin, size_t numArgs) {
  switch (builtin) {
  case Builtin::Switch:
    return numArgs == 3;
  case Builtin::SwitchLayer:
  case Builtin::TupleGetItem:
  case Builtin::ListGetItem:
  case Builtin::Load:
    return numArgs == 2;
  case Builtin::MakeTuple:
  case Builtin::MakeList:
    return true;
  default:
    return numArgs >= 1;
  }
}

Expected<Ref<Object>> Machine::applyBuiltin(const Operator &op, Args &args, Context &context) {
  if (!hasRightArity(op.builtin, args.size()))
    return failAt(context,
                  builtinName(op.builtin) + " cannot take " + Twine(args.size()) + " operands");
  switch (op.builtin) {
  case Builtin::Partial:
    return bind(args);
  case Builtin::Switch:
    return choose(op, args, context);
  case Builtin::SwitchLayer:
  case Builtin::TupleGetItem:
  case Builtin::ListGetItem:
    return getItem(op, args, context);
  case Builtin::MakeTuple:
  case Builtin::MakeList: {
    Ref<Sequence> sequence = new Sequence(op.builtin == Builtin::MakeList);
    sequence->elements = std::move(args);
    return sequence;
  }
  case Builtin::Depend:
  case Builtin::UpdateState:
    return args.front();
  case Builtin::Load:
    return load(args.front(), context);
  case Builtin::None:
  case Builtin::Call:
    break;
  }
  llvm_unreachable("not a structural operator");
}

} // namespace anf::eval
