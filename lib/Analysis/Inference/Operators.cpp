// The rules of the structural operators, and the part that recorded types play.
#include "Solver.h"

#include "anf/Ops/ShapeRule.h"

namespace anf::inference {

/// The functions that are not chosen are still called, as MindSpore needs their types. They add
/// nothing to the result, and cannot fail.
static Fact chooseArm(const Fact &selector, ArrayRef<Fact> arms) {
  std::optional<size_t> chosen = pickedBy(selector.asInteger(), arms.size());
  if (!chosen && arms.size() == 2)
    return arms[0].join(arms[1]);
  if (!chosen)
    return Fact::tuple(arms.vec()).item();
  if (!arms[*chosen].type().isFunction())
    return arms[*chosen];
  std::vector<Fact::FunctionId> functions = arms[*chosen].functions().vec();
  for (size_t index = 0; index < arms.size(); ++index)
    if (index != *chosen)
      for (Fact::FunctionId id : arms[index].functions())
        functions.push_back(id | 1);
  return Fact::function(std::move(functions));
}

static Expected<Fact> pickItem(const Fact &sequence, const Fact &index) {
  if (sequence.type().isTensor() || sequence.type().isScalar())
    return makeError("it takes an item of " + sequence.type().str() + ", which is no sequence");
  std::optional<int64_t> given = index.asInteger();
  if (!sequence.hasLength() || !given)
    return sequence.item();
  if (std::optional<size_t> position = pickedBy(index.asInteger(), sequence.elements().size()))
    return sequence.elements()[*position];
  return makeError("index " + Twine(*given) + " is out of range for " + sequence.type().str());
}

static Expected<Fact> applyStructural(Builtin builtin, ArrayRef<Fact> args) {
  // The verifier checks the number of operands only where a node names the operator.
  switch (builtin) {
  case Builtin::MakeTuple:
    return Fact::tuple(args.vec());
  case Builtin::MakeList:
    return Fact::sequence(Type::Kind::List, args.vec());
  case Builtin::Switch:
    return args.size() == 3 ? chooseArm(args[0], {args[2], args[1]}) : Fact();
  case Builtin::SwitchLayer:
    if (args.size() != 2)
      return Fact();
    return args[1].hasLength() ? chooseArm(args[0], args[1].elements()) : args[1].item();
  case Builtin::TupleGetItem:
  case Builtin::ListGetItem:
    return args.size() == 2 ? pickItem(args[0], args[1]) : Fact();
  case Builtin::Load:
    if (!args.empty() && args[0].type().refKey())
      return args[0].type().withoutRefKey();
    [[fallthrough]];
  case Builtin::Depend:
  case Builtin::UpdateState:
    return args.empty() ? Fact() : args[0];
  default:
    return Fact();
  }
}

Expected<Fact> Solver::applyPrimitive(Place place, const CNode &node, ArrayRef<Fact> args) {
  Builtin builtin = node.builtin();
  if (builtin != Builtin::None && builtin != Builtin::Partial && builtin != Builtin::Call)
    return applyStructural(builtin, args);

  auto [entry, isNew] = Operators.try_emplace(node.primitive());
  if (isNew)
    entry->second = findOp(node);
  const OpInfo *info = entry->second;
  for (const Fact &arg : args)
    escape(place, arg);
  while (!args.empty() && (args.back().type().isMonad() ||
                           (!args.back().type().isKnown() && isMonad(node.arg(args.size() - 1)))))
    args = args.drop_back();
  if (!info)
    return Fact();

  Expected<Fact> result = inferOperator(node, args, *info);
  // Before its signature is applied, an operator takes operands that it later would not.
  if (!result && stripSignaturePrefix(node.opName()) != node.opName()) {
    llvm::consumeError(result.takeError());
    return Fact();
  }
  return result;
}

MaybeFact Solver::unlessFailed(Place place, Expected<Fact> result) {
  if (result)
    return std::move(*result);
  Failures[&slotAt(place)] = toString(result.takeError());
  return std::nullopt;
}

MaybeFact Solver::applyAsValue(Place place, const Primitive &primitive, ArrayRef<Fact> args) {
  if (!StandIns) {
    StandIns = std::make_unique<Module>();
    StandIns->createGraph()->addParameter();
  }
  Graph &graph = StandIns->main();
  CNode *node =
      graph.createNode(StandIns->primitive(primitive.opName(), primitive.attributes().entries()),
                       SmallVector<Value *>(args.size(), graph.parameter(0)));
  return unlessFailed(place, applyPrimitive(place, *node, args));
}

/// Whether the value could be a size, so that its type does not settle that of what it shapes.
static bool mayHoldSizes(const Type &type) {
  return type.isScalar() || type.hasDynamicLength() ||
         (type.isTensor() && isInteger(type.dtype()) && type.shape().size() <= 1) ||
         llvm::any_of(type.elements(), mayHoldSizes);
}

/// A function's type says nothing of what it binds or captures, which may follow the inputs.
static bool mayHideValues(const Fact &operand) {
  return operand.holdsFunctions() || operand.type().holdsFunction();
}

Solver::Change Solver::compareWithRecorded(const CNode &node, ArrayRef<Fact> operands) const {
  if (Inputs == Change::Replaced && llvm::any_of(operands, mayHideValues))
    return Change::Replaced;
  Change change = Change::None;
  for (auto [value, operand] : llvm::zip(node.operands(), operands)) {
    if (!isa<CNode, Parameter>(value) || operand.type().isMonad())
      continue;
    Type recorded = value->type();
    if (!fitsType(operand.type(), recorded))
      return Change::Replaced;
    if (!recorded.isKnown() || (Inputs == Change::Replaced && mayHoldSizes(recorded)))
      change = std::max(change, Inputs);
    else if (!fitsType(recorded, operand.type()))
      change = std::max(change, Change::Narrowed);
  }
  return change;
}

/// A recorded type holds for any operands of their recorded types, and so may add to `result`.
Fact Solver::consultRecorded(Place place, const CNode &node, ArrayRef<Fact> operands,
                             const Fact &result) {
  Slot::Doubt &doubt = slotAt(place).doubt;
  doubt = Slot::Doubt::None;
  Type recorded = node.type();
  if (result.type().isKnown() || result.value()) {
    bool mayAdd = Inputs != Change::Replaced && !fitsType(result.type(), recorded) &&
                  compareWithRecorded(node, operands) != Change::Replaced;
    return mayAdd ? result.narrowedTo(recorded) : result;
  }

  Change change = recorded.isKnown() ? compareWithRecorded(node, operands) : Change::Replaced;
  bool isCause = node.builtin() == Builtin::None &&
                 llvm::all_of(operands.drop_front(), [](const Fact &operand) {
                   return operand.type().isKnown() || operand.value();
                 });
  if (isCause && change != Change::None)
    doubt = change == Change::Narrowed ? Slot::Doubt::KeptType : Slot::Doubt::LostType;
  if (change != Change::Replaced)
    return result.narrowedTo(recorded);

  // The type of the elements outlasts a change of shapes.
  auto keepsElementType = [&](const auto &pair) {
    const Value *value = std::get<0>(pair);
    const Fact &after = std::get<1>(pair);
    if (isa<Primitive>(value))
      return true;
    if (ChangesElementTypes && (mayHideValues(after) || !after.type().isKnown()))
      return false;
    Type before = value->type();
    return fitsType(after.type(),
                    before.isTensor() ? Type::tensor(before.dtype(), UnknownRank) : before);
  };
  if (recorded.isTensor() && llvm::all_of(llvm::zip(node.operands(), operands), keepsElementType))
    return Fact::tensor(recorded.dtype(), UnknownRank);
  return result;
}

MaybeFact Solver::inferNode(Place place, const CNode &node, ArrayRef<Fact> operands) {
  if (!node.primitive() || node.builtin() == Builtin::Call)
    return call(place, node, operands, node.primitive() ? 1 : 0);
  if (node.builtin() == Builtin::Partial) {
    if (mayBeUnknownFunction(operands[1]))
      for (const Fact &arg : operands.drop_front(2))
        escape(place, arg);
    return bind(place, node, operands[1]);
  }
  MaybeFact result = unlessFailed(place, applyPrimitive(place, node, operands.drop_front()));
  if (!result)
    return result;
  return consultRecorded(place, node, operands, *result);
}

} // namespace anf::inference
