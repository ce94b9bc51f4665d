// The ways that storage passes from value to value, read off the module as they are needed.
#ifndef ANF_LIB_ANALYSIS_MEMORY_STORAGEFLOW_H
#define ANF_LIB_ANALYSIS_MEMORY_STORAGEFLOW_H

#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::memory {

/// A place where storage may be. A function has one for each argument and one for its result, so
/// storage reaches a parameter by going back along the function's own definition, and no call needs
/// a list of its callees.
struct Port {
  enum Role : int32_t { Itself = -1, Result = -2, AnyArgument = -3 };
  static constexpr int32_t Whole = -1;

  /// Null for all that passes through calls that cannot be seen.
  const Value *value = nullptr;
  /// The index of an argument, or a Role.
  int32_t role = Itself;
  /// Which element of a sequence.
  int32_t element = Whole;

  std::tuple<const Value *, int32_t, int32_t> key() const { return {value, role, element}; }
};

enum class Direction : uint8_t { Backward, Forward };

class StorageFlow {
public:
  using Visit = function_ref<void(Port)>;
  StorageFlow(const Module &module, MemoryAnalysis::Doubt doubt)
      : TheModule(module), Doubting(doubt) {}

  /// The ports one step from this one. For the unseen port, that takes a walk over the module.
  void forEachNeighbour(Port port, Direction direction, Visit visit);
  /// Those among them that this use leads to.
  void cross(const Use &use, Port port, Direction direction, Visit visit);
  /// The value whose ports `cross` may lead from, besides the used one and the unseen one.
  static const Value *otherEndOf(const Use &use);

  const OpInfo *infoOf(const CNode &node) { return describe(*node.primitive()).info; }
  Effects effectsOf(const CNode &node) {
    return operatorEffects(node, describe(*node.primitive()).effects);
  }
  Effects effectsOf(const Primitive &primitive) { return describe(primitive).effects; }

private:
  struct Description {
    const OpInfo *info;
    Effects effects;
  };
  const Description &describe(const Primitive &primitive);
  bool handsOn(const Use &use);
  void crossAsData(const Use &use, Port port, Direction direction, Visit visit);

  const Module &TheModule;
  MemoryAnalysis::Doubt Doubting;
  llvm::DenseMap<const Primitive *, Description> Descriptions;
};

} // namespace anf::memory

#endif // ANF_LIB_ANALYSIS_MEMORY_STORAGEFLOW_H
