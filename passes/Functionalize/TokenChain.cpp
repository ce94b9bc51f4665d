#include "TokenChain.h"

#include "anf/Analysis/Callees.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::pure {

static bool isMemoryToken(const Value *value) { return value->type().kind() == Type::Kind::UMonad; }

Value *findEndOfTokenChain(ArrayRef<CNode *> nodes, function_ref<bool(const CNode &)> mustWait) {
  struct Links {
    /// The last link that a value comes after, counting from 1.
    unsigned reached = 0;
    /// The last that it comes after with no token in between that will be let go.
    unsigned held = 0;
  };
  llvm::DenseMap<const Value *, Links> links;
  Value *last = nullptr;
  unsigned length = 0;
  for (CNode *node : nodes) {
    bool keepsTokens = node->builtin() != Builtin::None && node->builtin() != Builtin::Load;
    keepsTokens |= calledValue(*node) || mustWait(*node);
    Links own;
    for (Value *operand : node->operands()) {
      Links given = links.lookup(operand);
      // A token from elsewhere, or one of unknown kind, may be all that leads to an effect.
      bool isLink = given.reached != 0 && UpdateStateView::match(operand);
      if (isMonad(operand) && isa<CNode>(operand) && !isLink &&
          operand->type().kind() != Type::Kind::IOMonad)
        return nullptr;
      own.reached = std::max(own.reached, given.reached);
      if (keepsTokens || !isMemoryToken(operand))
        own.held = std::max(own.held, given.held);
    }
    if (UpdateStateView::match(node) && isMemoryToken(node)) {
      if (last && node->arg(0) != last)
        return nullptr;
      last = node;
      own = {length + 1, length + 1};
      ++length;
    } else if (own.held != own.reached && mustWait(*node)) {
      return nullptr;
    }
    if (own.reached != 0)
      links[node] = own;
  }
  return last;
}

} // namespace anf::pure
