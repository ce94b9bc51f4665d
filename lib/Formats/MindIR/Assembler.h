// The half of reading that builds the IR, from what the scanner found.
#ifndef ANF_LIB_FORMATS_MINDIR_ASSEMBLER_H
#define ANF_LIB_FORMATS_MINDIR_ASSEMBLER_H

#include "Interner.h"
#include "Scanner.h"

namespace anf::mindir {

/// Names the byte, if `place` is in `file`.
Error damagedAt(StringRef file, const char *place);

class Assembler {
public:
  Assembler(Module &module, Interner &records, StringRef file)
      : TheModule(module), Records(records), File(file) {}

  void reserve(size_t numNames) { Definitions.reserve(numNames + 1); }
  /// Gives the value a name that has just been through `NameTable::define`.
  Error define(const Mention &name, Value *value);

  /// Fills in the module's graphs, which must all exist, in their order. Empties the batch.
  void assemble(EntryBatch &batch);
  /// The first error of any batch.
  Error takeError() { return Failure.empty() ? Error::success() : makeError(Failure); }

private:
  /// An entry's share of its batch.
  struct Parts {
    ArrayRef<Mention> operands;
    ArrayRef<std::pair<StringRef, StringRef>> attributes;
    ArrayRef<StringRef> rest;
  };
  Error add(const Entry &entry, const Parts &parts);
  Error addNode(const Entry &entry, const Parts &parts, FieldRun &rest);
  Error addConstant(const Entry &entry, const Parts &parts, FieldRun &rest);
  Value *calleeOf(const Entry &entry, const FieldRun &attributes, FieldRun &rest);
  Error endGraph(StringRef otherFields);

  Module &TheModule;
  Interner &Records;
  StringRef File;
  /// By `Mention::definition`.
  LargeVector<Value *> Definitions{nullptr};
  Graph *Current = nullptr;
  SmallVector<Value *, 1> Outputs;
  std::string Failure;
};

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_ASSEMBLER_H
