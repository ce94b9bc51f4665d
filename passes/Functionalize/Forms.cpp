#include "Forms.h"

#include "anf/Ops/Options.h"

namespace anf::pure {

Value *buildForm(Builder &builder, const ops::PureForm &form, ArrayRef<Value *> inputs,
                 const CNode *original) {
  auto apply = [&](StringRef opName, ArrayRef<Value *> operands) -> Value * {
    if (opName == "MakeTuple")
      return builder.makeTuple(operands);
    ArrayRef<Value *> data = operands.take_front(findOp(opName)->numInputs);
    CNode *node =
        cantFail(buildOp(builder, opName, data, {}, {}, operands.drop_front(data.size())));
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
  return node.args().take_front(countDataArgs(node)).vector();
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
  for (Value *token : node.args().drop_front(isLoad ? 1 : countDataArgs(node)))
    if (!isa<Constant>(token))
      value = builder.depend(value, token);
  return value;
}

} // namespace anf::pure
