// Tells which constants, primitives and types are equal, however a file spelled them.
#ifndef ANF_ANALYSIS_EQUALLEAVES_H
#define ANF_ANALYSIS_EQUALLEAVES_H

#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/ValueMap.h"

#include "llvm/ADT/DenseMap.h"

#include <unordered_map>

namespace anf {

/// Hands out numbers on demand, and decodes each distinct record once. It bears any edit.
class EqualLeaves {
public:
  static constexpr bool FollowsEdits = true;
  /// Goes by values alone.
  explicit EqualLeaves(const Module &module) : Numbers(module) {}
  /// A constant that may be written in place equals no other.
  EqualLeaves(Module &module, AnalysisCache &analyses)
      : Numbers(module), Memory(&analyses.get<MemoryAnalysis>()) {}

  /// The id of the value, or of an equal constant or primitive.
  uint32_t numberOf(const Value *value) {
    if (isa<Constant>(value) ? Memory && Memory->mayBeWritten(value) : !isa<Primitive>(value))
      return value->id();
    uint32_t known = Numbers.lookup(value);
    return (known != 0 ? known : classify(value)) - 1;
  }
  /// 0 for no type. The closures that a type names are ignored, since passes leave them stale.
  uint32_t numberOf(const TypeRecord *type);
  /// 0 for none.
  uint32_t numberOf(AttributeList attributes);
  /// Of the attributes that a node has beside those of its primitive.
  uint32_t numberOfOwnAttributes(const CNode &node) {
    return node.notes() ? numberOf(node.notes()->attributes) : 0;
  }

private:
  uint32_t classify(const Value *leaf);

  /// One more than the answer.
  ValueMap<uint32_t> Numbers;
  const MemoryAnalysis *Memory = nullptr;
  llvm::DenseMap<const void *, uint32_t> OfRecords;
  std::unordered_map<Literal, uint32_t> Literals;
  std::unordered_map<Type, uint32_t> Types;
  std::unordered_map<Literal, uint32_t> AttributeSets;
  /// By name, attributes, kind and unmodelled fields.
  llvm::DenseMap<std::tuple<StringRef, uint32_t, unsigned, StringRef>, uint32_t> Primitives;
};

} // namespace anf

#endif // ANF_ANALYSIS_EQUALLEAVES_H
