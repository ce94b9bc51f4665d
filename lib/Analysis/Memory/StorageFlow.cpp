#include "StorageFlow.h"

#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Callees.h"

namespace anf::memory {

const StorageFlow::Description &StorageFlow::describe(const Primitive &primitive) {
  auto [entry, isNew] = Descriptions.try_emplace(&primitive);
  if (isNew) {
    bool isPython = primitive.placement() == Primitive::Placement::Python;
    entry->second = {isPython ? nullptr : findOp(primitive.opName()), primitiveEffects(primitive)};
  }
  return entry->second;
}

static bool canHoldStorage(const Value *value) {
  if (const Literal *literal = literalOf(value))
    return literal->asTensor() || literal->kind() == Literal::Kind::List ||
           llvm::any_of(literal->elements(), std::mem_fn(&Literal::asTensor));
  return isa<CNode, Parameter, Weight>(value) && !isMonad(value);
}

/// The operand that a call or a Partial passes its arguments to; null for any other node.
static const Use *functionUseOf(const CNode &node) {
  if (!node.primitive())
    return &node.operandUses()[0];
  bool passes = node.builtin() == Builtin::Call || node.builtin() == Builtin::Partial;
  return passes && node.numArgs() > 0 ? &node.operandUses()[1] : nullptr;
}

/// Whether the user is the same function as the operand, or may choose to be.
static bool forwardsFunction(const Use &use) {
  unsigned operand = use.operandNumber();
  switch (use.user()->builtin()) {
  case Builtin::Depend:
    return operand == 1;
  case Builtin::Switch:
  case Builtin::SwitchLayer:
    return operand > 1;
  case Builtin::MakeTuple:
  case Builtin::MakeList:
    return operand > 0;
  default:
    return false;
  }
}

/// Whether the definition of a function value says nothing of what a call of it runs.
static bool isOpaqueFunction(const Value *value) {
  const auto *node = dyn_cast<CNode>(value);
  if (!node)
    return !isa<Graph>(value);
  Builtin builtin = node->builtin();
  return builtin != Builtin::Partial && builtin != Builtin::Depend && builtin != Builtin::Switch &&
         builtin != Builtin::SwitchLayer && builtin != Builtin::MakeTuple &&
         builtin != Builtin::MakeList;
}

/// Whether a function that is used like this may be called where that cannot be seen.
static bool letsFunctionEscape(const Use &use) {
  const CNode *user = use.user();
  if (!user)
    return use.get() != &use.graph();
  return functionUseOf(*user) != &use && !forwardsFunction(use) &&
         user->builtin() != Builtin::Depend && user->builtin() != Builtin::UpdateState;
}

/// For the operand of an operator that is no Builtin.
bool StorageFlow::handsOn(const Use &use) {
  const OpInfo *info = infoOf(*use.user());
  if (!info)
    return true;
  bool trustsShapes = Doubting == MemoryAnalysis::Doubt::None && info->name != "Contiguous";
  if (use.operandNumber() == 1 && (info->has(OpInfo::View) || info->has(OpInfo::ReturnsTarget) ||
                                   (info->has(OpInfo::MayAlias) && !trustsShapes)))
    return true;
  // The table does not say which operators hand on the elements of a sequence. One that gives a
  // tensor is taken to pick one only if it has no kernel to show otherwise.
  const TypeRecord *result = use.user()->typeRecord();
  if (info->kernel && result && result->get().isTensor())
    return false;
  Value *arg = use.get();
  if (arg->typeRecord())
    return arg->typeRecord()->get().isSequence();
  return SequenceView::match(arg) || (Doubting == MemoryAnalysis::Doubt::Suspect &&
                                      isa<CNode, Parameter>(arg) && !LoadView::match(arg));
}

const Value *StorageFlow::otherEndOf(const Use &use) {
  if (!use.user())
    return &use.graph();
  const Use *function = functionUseOf(*use.user());
  return function && &use > function ? function->get() : use.user();
}

void StorageFlow::crossAsData(const Use &use, Port port, Direction direction, Visit visit) {
  const CNode *user = use.user();
  const Use *function = user ? functionUseOf(*user) : nullptr;
  if (function && &use <= function)
    return;
  Port from{use.get()};
  Port to{otherEndOf(use), !user      ? Port::Result
                           : function ? static_cast<int32_t>(&use - function - 1)
                                      : Port::Itself};
  Port near = direction == Direction::Forward ? from : to;
  bool isAnyArgument = port.role == Port::AnyArgument && near.role >= 0;
  if (port.value != near.value || (port.role != near.role && !isAnyArgument) || !to.value ||
      !canHoldStorage(use.get()))
    return;

  Builtin builtin = user ? user->builtin() : Builtin::None;
  unsigned operand = user ? use.operandNumber() : 0;
  if (!user || function || (builtin == Builtin::Switch && operand > 1) ||
      ((builtin == Builtin::Depend || builtin == Builtin::Load) && operand == 1)) {
    from.element = to.element = port.element;
  } else if (builtin == Builtin::MakeTuple || builtin == Builtin::MakeList) {
    to.element = static_cast<int32_t>(operand - 1);
  } else if ((builtin == Builtin::TupleGetItem || builtin == Builtin::ListGetItem) &&
             operand == 1) {
    // What a list holds at a position may change.
    const Literal *index = builtin == Builtin::TupleGetItem ? literalOf(user->arg(1)) : nullptr;
    int64_t position = index ? index->asInteger().value_or(-1) : -1;
    from.element = position < 0 || position > INT32_MAX ? Port::Whole : int32_t(position);
  } else if (builtin == Builtin::SwitchLayer ? operand != 2
                                             : builtin != Builtin::None || !handsOn(use)) {
    return;
  }
  int32_t wanted = (direction == Direction::Forward ? from : to).element;
  if (wanted == Port::Whole || port.element == Port::Whole || port.element == wanted)
    visit(direction == Direction::Forward ? to : from);
}

void StorageFlow::cross(const Use &use, Port port, Direction direction, Visit visit) {
  const Value *value = use.get();
  const CNode *user = use.user();
  bool isForward = direction == Direction::Forward;
  bool isFunctionUse = user && functionUseOf(*user) == &use;
  if (!port.value) {
    if (!isOpaqueFunction(value)) {
      if (mayHoldFunction(value) && letsFunctionEscape(use))
        visit({value, isForward ? Port::AnyArgument : Port::Result});
    } else if (isFunctionUse || (user && forwardsFunction(use) && mayHoldFunction(value))) {
      visit({value, isForward ? Port::Result : Port::AnyArgument});
    }
    return;
  }
  crossAsData(use, port, direction, visit);

  // Results travel with a function, from its definition to its call. Arguments go the other way.
  bool isCall = isFunctionUse && user->builtin() != Builtin::Partial;
  if (isCall && isForward && port.value == value && port.role == Port::Result)
    visit({user, Port::Itself, port.element});
  if (isCall && !isForward && port.value == user && port.role == Port::Itself)
    visit({value, Port::Result, port.element});
  if (port.role == Port::Itself)
    return;
  bool towardsCall = (port.role == Port::Result) == isForward;
  if (port.value != (towardsCall ? value : user))
    return;
  if (towardsCall && letsFunctionEscape(use) && !isOpaqueFunction(value))
    return visit({});
  if (!user || isCall || !(isFunctionUse || forwardsFunction(use)) || !mayHoldFunction(value))
    return;
  Port next{towardsCall ? user : value, port.role, port.element};
  if (isFunctionUse && port.role >= 0) {
    auto numBound = static_cast<int32_t>(passedArguments(*user).size());
    if (towardsCall && port.role < numBound)
      return;
    next.role += towardsCall ? -numBound : numBound;
  }
  visit(next);
}

void StorageFlow::forEachNeighbour(Port port, Direction direction, Visit visit) {
  auto crossUse = [&](const Use &use) {
    if (use.get())
      cross(use, port, direction, visit);
  };
  if (!port.value) {
    for (Graph &graph : TheModule.graphs())
      graph.forEachUse(crossUse);
    return;
  }
  const auto *node = dyn_cast<CNode>(port.value);
  const auto *graph = dyn_cast<Graph>(port.value);
  bool isForward = direction == Direction::Forward;
  bool isArgument = port.role != Port::Itself && port.role != Port::Result;

  if (isForward != isArgument) {
    for (const Use &use : port.value->uses()) {
      crossUse(use);
      if (!isArgument || !use.user() || functionUseOf(*use.user()) != &use)
        continue;
      ArrayRef<Use> passed = passedArguments(*use.user());
      if (port.role >= 0)
        passed = passed.drop_front(std::min<size_t>(port.role, passed.size())).take_front();
      llvm::for_each(passed, crossUse);
    }
    return;
  }
  if (port.role != Port::Itself && isOpaqueFunction(port.value))
    return visit({});
  if (const auto *parameter = dyn_cast<Parameter>(port.value)) {
    visit({parameter->graph(), static_cast<int32_t>(parameter->index()), port.element});
  } else if (graph && !isArgument) {
    crossUse(graph->outputUse());
  } else if (graph) {
    ArrayRef<Parameter *> receivers = graph->parameters();
    if (port.role >= 0)
      receivers = receivers.drop_front(std::min<size_t>(port.role, receivers.size())).take_front();
    for (const Parameter *receiver : receivers)
      if (canHoldStorage(receiver))
        visit({receiver, Port::Itself, port.element});
  } else if (const Use *function = node ? functionUseOf(*node) : nullptr) {
    crossUse(*function);
  } else if (node) {
    ArrayRef<Use> args = node->operandUses().drop_front();
    bool isOneElement = port.role == Port::Itself && port.element != Port::Whole &&
                        SequenceView::match(const_cast<CNode *>(node));
    if (isOneElement)
      args = args.drop_front(std::min<size_t>(port.element, args.size())).take_front();
    llvm::for_each(args, crossUse);
  }
}

} // namespace anf::memory
