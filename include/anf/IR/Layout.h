// What every writer of a module must work out, since passes need not keep it: unique names, an
// order of the graphs that MindSpore can load, and the closures that types name.
#ifndef ANF_IR_LAYOUT_H
#define ANF_IR_LAYOUT_H

#include "anf/IR/Describe.h"
#include "anf/IR/ValueMap.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Allocator.h"

namespace anf {

/// The name that each value has in a file. An exact name stays. Any other is the value's hint
/// with a suffix such as `.7`, numbered in the module's order.
class UniqueNames {
public:
  explicit UniqueNames(const Module &module) : TheModule(module) {}
  StringRef operator()(const Value *value) {
    return value->hasExactName() ? value->name() : generated(value);
  }

private:
  StringRef generated(const Value *value);
  void generateAll();

  const Module &TheModule;
  bool Generated = false;
  ValueMap<StringRef> Names;
  llvm::BumpPtrAllocator Storage;
};

/// The module's graphs in their own order, except that a graph comes after those whose values
/// it captures. The module must be valid.
std::vector<Graph *> graphsInFileOrder(const Module &module);

/// Brings up to date the closures that recorded types name. MindSpore's loader looks those names
/// up, and aborts on one that now means something else.
class FunctionTypes {
public:
  FunctionTypes(const Module &module, UniqueNames &names) : TheModule(module), Names(names) {}

  /// The type to write for `value` in place of `recorded`; none if that still holds. Unknown
  /// means that no type is to be written.
  std::optional<Type> correction(Value *value, const TypeRecord *recorded) {
    if (!recorded || !recorded->holdsFunction() || TheModule.isAsRead())
      return std::nullopt;
    return correct(value, recorded->get());
  }

private:
  std::optional<Type> correct(Value *value, const Type &recorded);
  Type derive(Value *value, unsigned depth);
  bool namesOnlyGraphs(const Type &type);

  const Module &TheModule;
  UniqueNames &Names;
  llvm::DenseSet<StringRef> GraphNames;
  ValueMap<std::optional<Type>> Derived;
};

} // namespace anf

#endif // ANF_IR_LAYOUT_H
