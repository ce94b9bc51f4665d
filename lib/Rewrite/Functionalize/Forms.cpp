#include "Forms.h"

#include "Ops/OptionForms.h"
#include "anf/Ops/ShapeRule.h"

namespace anf::pure {

/// Unknown where there is no rule, or the operands' types do not say enough.
static Type inferType(const CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info || !info->shapeRule)
    return {};
  SmallVector<Fact> facts;
  for (Value *arg : node.args())
    facts.push_back(literalOf(arg) ? Fact::of(*literalOf(arg)) : Fact(arg->type()));
  Expected<Fact> result = inferOperator(node, facts, *info);
  return llvm::errorToBool(result.takeError()) ? Type() : result->type().withoutRefKey();
}

Value *buildForm(Builder &builder, const ops::PureForm &form, ArrayRef<Value *> inputs,
                 const CNode *original) {
  auto apply = [&](StringRef opName, ArrayRef<Value *> operands) -> Value * {
    if (opName == "MakeTuple")
      return builder.makeTuple(operands);
    CNode *node = builder.op(opName, operands);
    node->setType(inferType(*node));
    if (original) {
      node->nameAfter(*original);
      node->setScope(original->scope());
    }
    return node;
  };
  return form.build(
      inputs, [&](const Literal &literal) -> Value * { return builder.constant(literal); }, apply);
}

SmallVector<Value *> dataArgs(const CNode &node) {
  return node.args().take_front(ops::countDataArgs(node)).vector();
}

std::optional<ops::PureForm> formOfWrite(const CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info || operatorEffects(node) != (Effects::Reads | Effects::Writes))
    return std::nullopt;
  SmallVector<Type> types;
  for (Value *arg : dataArgs(node))
    types.push_back(arg->type());
  return ops::pureFormOfWrite(*info, types);
}

bool appliesView(const CNode &node) {
  const OpInfo *info = findOp(node);
  return info && info->has(OpInfo::View) && node.numArgs() > 0;
}

Value *afterTokensOf(Builder &builder, Value *value, const CNode &node) {
  bool isLoad = node.builtin() == Builtin::Load;
  for (Value *token : node.args().drop_front(isLoad ? 1 : ops::countDataArgs(node)))
    if (!isa<Constant>(token))
      value = builder.depend(value, token);
  return value;
}

} // namespace anf::pure
