#include "anf/IR/Builder.h"

namespace anf {

CNode *Builder::apply(Value *callee, ArrayRef<Value *> args, const Type &type) {
  if (!callee || llvm::is_contained(args, nullptr))
    reportMisuse(graph(), "a new node is given null for an operand");
  CNode *node = graph().createNode(callee, args, Before);
  if (type.isKnown())
    node->setType(type);
  else if (auto *graph = dyn_cast<Graph>(callee))
    node->setTypeRecord(graph->resultTypeRecord());
  nodeCreated(*node);
  return node;
}

CNode *Builder::op(StringRef opName, ArrayRef<Value *> args, const Type &type,
                   ArrayRef<Attribute> attributes) {
  return apply(TheModule->primitive(opName, attributes), args, type);
}

CNode *Builder::builtin(Builtin builtin, ArrayRef<Value *> args, const Type &type) {
  return apply(TheModule->primitive(builtin), args, type);
}

CNode *Builder::partial(Value *target, ArrayRef<Value *> boundArgs) {
  SmallVector<Value *> args{target};
  llvm::append_range(args, boundArgs);
  return builtin(Builtin::Partial, args, Type::function());
}

CNode *Builder::switchOf(Value *condition, Value *whenTrue, Value *whenFalse) {
  return builtin(Builtin::Switch, {condition, whenTrue, whenFalse}, whenTrue->type());
}

CNode *Builder::switchLayer(Value *index, ArrayRef<Value *> arms) {
  return builtin(Builtin::SwitchLayer, {index, makeTuple(arms)}, Type::function());
}

CNode *Builder::choiceLike(const ChoiceView &original, Value *selector, ArrayRef<Value *> arms) {
  SmallVector<Value *> args{selector};
  if (original.isSwitch())
    llvm::append_range(args, arms);
  else
    args.push_back(makeTuple(arms));
  CNode &model = original.node();
  CNode *choice = apply(model.callee(), args);
  choice->nameAfter(model);
  choice->copyTypeFrom(model);
  choice->setScope(model.scope());
  choice->setNotes(model.notes());
  return choice;
}

/// Unknown unless every element has a type.
static Type sequenceType(Type (*make)(std::vector<Type>), ArrayRef<Value *> elements) {
  std::vector<Type> types;
  for (Value *element : elements) {
    types.push_back(element->type());
    if (!types.back().isKnown())
      return {};
  }
  return make(std::move(types));
}

CNode *Builder::makeTuple(ArrayRef<Value *> elements) {
  return builtin(Builtin::MakeTuple, elements, sequenceType(Type::tuple, elements));
}

CNode *Builder::makeList(ArrayRef<Value *> elements) {
  return builtin(Builtin::MakeList, elements, sequenceType(Type::list, elements));
}

CNode *Builder::getItem(Value *sequence, int64_t index) {
  Type type = sequence->type();
  bool isList = type.kind() == Type::Kind::List || asBuiltin(sequence, Builtin::MakeList);
  CNode *node = builtin(isList ? Builtin::ListGetItem : Builtin::TupleGetItem,
                        {sequence, constant(Literal::integer(index))}, {});
  if (type.hasDynamicLength())
    node->setType(type.dynamicItem());
  else if (auto item = GetItemView::match(node))
    if (std::optional<size_t> position = item->position(type.elements().size()))
      node->setType(type.elements()[*position]);
  return node;
}

CNode *Builder::depend(Value *value, Value *dependency) {
  CNode *node = builtin(Builtin::Depend, {value, dependency}, {});
  node->copyTypeFrom(*value);
  return node;
}

CNode *Builder::load(Value *reference, Value *state) {
  return builtin(Builtin::Load, {reference, state}, reference->type().withoutRefKey());
}

CNode *Builder::updateState(Value *state, Value *attached) {
  CNode *node = builtin(Builtin::UpdateState, {state, attached}, {});
  node->copyTypeFrom(*state);
  return node;
}

} // namespace anf
