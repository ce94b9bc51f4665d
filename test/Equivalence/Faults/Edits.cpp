#include "Edits.h"

#include "anf/IR/Views.h"

namespace anf {

bool makeOneEdit(Module &module, std::mt19937_64 &random,
                 function_ref<void(CNode &, Edits &)> find) {
  Edits edits;
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      find(node, edits);
  if (edits.empty())
    return false;
  edits[random() % edits.size()]();
  return llvm::none_of(module.graphs(), [](Graph &graph) { return graph.sortNodes(); });
}

bool hasEffect(const Value *value, Effects effect) {
  const auto *node = dyn_cast<CNode>(value);
  return node && node->primitive() && operatorEffects(*node).has(effect);
}

bool isWrite(const Value *value) {
  return hasEffect(value, Effects::Writes) && !endsWith(cast<CNode>(value)->opName(), "View");
}

void detach(CNode &load) {
  SmallVector<Value *> attached = {&load};
  for (Use &use : load.uses())
    if (use.user() && use.user()->builtin() == Builtin::None)
      attached.push_back(use.user());
  auto isUpdate = [](const Use &use) {
    return use.user() && asBuiltin(use.user(), Builtin::UpdateState);
  };
  for (Value *value : attached)
    value->replaceUsesIf(load.module().constant(Literal::boolean(true)), [&](Use &use) {
      return isUpdate(use) || (use.user() && asBuiltin(use.user(), Builtin::MakeTuple) &&
                               llvm::any_of(use.user()->uses(), isUpdate));
    });
}

} // namespace anf
