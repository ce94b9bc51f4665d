// Tells which of the sizes that are unknown until a model runs are the same size.
#ifndef ANF_LIB_RULES_SIZES_H
#define ANF_LIB_RULES_SIZES_H

#include "anf/IR/Nodes.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::rules {

/// Its answers outlast rewrites, since those change no value.
class Sizes {
public:
  /// An integer, or else a symbol (see `isSymbol`). The value must have the axis.
  Literal of(Value *value, unsigned axis) { return find(value, axis, 0); }

private:
  Literal find(Value *value, unsigned axis, unsigned depth);
  std::optional<Literal> trace(CNode &node, unsigned axis, unsigned depth);
  std::optional<Literal> traceItem(CNode &item, unsigned axis, unsigned depth);
  std::optional<Literal> traceReshape(CNode &node, unsigned axis, unsigned depth);
  std::optional<Literal> traceBroadcast(ArrayRef<Value *> inputs, size_t fromEnd, unsigned depth);
  std::optional<Literal> ifRanked(Value *value, int64_t axis, unsigned depth);

  llvm::DenseMap<std::pair<const Value *, unsigned>, Literal> Known;
};

} // namespace anf::rules

#endif // ANF_LIB_RULES_SIZES_H
