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
  ANF_TRY(position, integerIn(index, role));
  auto count = static_cast<int64_t>(length);
  if (position < -count || position >= count)
    return makeError(Twine(role) + " is " + Twine(position) + ", which is outside [" +
                     Twine(-count) + ", " + Twine(count) + ")");
  return position < 0 ? position + count : position;
}

Expected<Ref<Object>> Machine::choose(const Operator &op, Args &args, Context &context) {
  ANF_TRY(condition, read(*args[0], context));
  bool holds = false;
  if (const Literal *known = Values.literalOf(condition)) {
    // MindSpore takes an integer as an index into (false, true).
    Expected<size_t> position = positionOf(*known, 2, "the condition");
    if (!position)
      return failAt(context, toString(position.takeError()));
    holds = *position == 1;
  } else if (Error error = Symbols->decide(*op.site, condition).moveInto(holds)) {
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
  ANF_TRY(index, read(*args[1], context));
  const Literal *knownIndex = Values.literalOf(index);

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
                                         : Symbols->pick(*op.site, index, *length);
  if (!position)
    return failAt(context, toString(position.takeError()));
  if (Symbols && op.builtin == Builtin::SwitchLayer)
    Symbols->took(*op.site, *position);
  if (sequence) {
    recordRead(*sequence, context);
    return sequence->elements[*position];
  }
  return makeObject(Values.element(data->value, static_cast<int64_t>(*position)));
}

/// Keeps the value that was loaded, which no schedule can change. In MindSpore the result is the
/// reference itself, so a write to it reaches the storage. A run on symbols also records who reads
/// it, so that the check can tell whether MindSpore would show them a later write.
Expected<Ref<Object>> Machine::load(Ref<Object> reference, Context &context) {
  auto *data = dyn_cast<Data>(reference.get());
  if (!data || data->isConstant || data->isLoaded)
    return reference;
  if (Error error = refresh(*data))
    return failAt(context, toString(std::move(error)));
  recordRead(*data, context, /*isOfLoaded=*/false);
  if (Options.history)
    Options.history->reads.back().result = data->value.term;
  Ref<Data> loaded = makeAlias(*data, data->value);
  loaded->isLoaded = true;
  return loaded;
}

/// Each of these changes the list that is its first operand, and returns it.
Expected<Ref<Object>> Machine::changeList(StringRef change, Args &args, Context &context) {
  auto &list = cast<Sequence>(*args.front());
  auto &elements = list.elements;
  auto count = static_cast<int64_t>(elements.size());
  std::optional<int64_t> index;
  if (args.size() > 1 && (change == "Insert" || change == "Pop")) {
    ANF_TRY(given, read(*args[1], context));
    const Literal *literal = Values.literalOf(given);
    index = literal ? literal->asInteger() : std::nullopt;
    if (index && *index < 0)
      *index += count;
  }
  // Objects are counted references, so a list must not come to hold itself.
  auto *last = dyn_cast<Sequence>(args.back().get());
  bool addsData = isa<Data>(*args.back());
  auto isData = [](const Ref<Object> &element) { return isa<Data>(*element); };

  if (change == "Append" && args.size() == 2 && addsData)
    elements.push_back(args[1]);
  else if (change == "Extend" && args.size() == 2 && last && llvm::all_of(last->elements, isData))
    llvm::append_range(elements, llvm::to_vector(last->elements));
  else if (change == "Insert" && args.size() == 3 && index && addsData)
    elements.insert(elements.begin() + std::clamp<int64_t>(*index, 0, count), args[2]);
  else if (change == "Pop" && args.size() == 2 && index && *index >= 0 && *index < count)
    elements.erase(elements.begin() + *index);
  else if (change == "Reverse" && args.size() == 1)
    std::reverse(elements.begin(), elements.end());
  else if (change == "Clear" && args.size() == 1)
    elements.clear();
  else
    return failAt(context, "it cannot change a list with these operands");
  if (elements.size() > Options.maxSteps) {
    HitLimit = true;
    return failAt(context,
                  "the list is over the limit of " + Twine(Options.maxSteps) + " elements");
  }
  ++list.version;
  if (Options.history)
    Options.history->writes.push_back({.storage = list.storage,
                                       .version = list.version,
                                       .moment = context.moment,
                                       .place = context.place,
                                       .value = nullptr});
  return args.front();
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
    Ref<Sequence> sequence = new Sequence(op.builtin == Builtin::MakeList, ++NumStorages);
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
