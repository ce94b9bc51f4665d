// print-memory: list each set of storage that the model writes, and who makes, writes and reads it.
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/Layout.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/MapVector.h"

namespace anf {

static Error printMemory(PassContext &context) {
  Module &module = context.module();
  MemoryAnalysis memory(module, MemoryAnalysis::Doubt::None);
  enum Role { Makes, Writes, Reads, NumRoles };
  llvm::MapVector<MemoryAnalysis::Storage, std::array<llvm::SetVector<const Value *>, NumRoles>>
      sets;
  auto addIfMaker = [&](const Value *value) {
    for (MemoryAnalysis::Storage storage : memory.storageOf(value))
      if (memory.makesStorage(value))
        sets[storage][Makes].insert(value);
  };
  llvm::for_each(module.weights(), addIfMaker);
  llvm::for_each(module.main().parameters(), addIfMaker);
  llvm::for_each(module.constants(), addIfMaker);
  for (Graph &graph : module.graphs()) {
    for (CNode &node : graph.nodes()) {
      addIfMaker(&node);
      if (!calledValue(node))
        for (const MemoryAnalysis::Access &access : memory.accessesOf(node))
          sets[access.storage][access.writes ? Writes : Reads].insert(&node);
    }
  }

  UniqueNames names(module);
  raw_ostream &out = context.report();
  if (sets.empty())
    out << "nothing is written\n";
  for (const auto &[storage, members] : sets) {
    out << (memory.isVisibleOutside(storage) ? "storage that the caller may see\n"
                                             : "storage of the model's own\n");
    for (auto [label, values] :
         llvm::zip(std::array{"made by", "written by", "read by"}, members)) {
      if (values.empty())
        continue;
      out << "  " << label;
      for (const Value *value : values)
        out << ' ' << quote(names(value));
      out << '\n';
    }
  }
  return Error::success();
}

void registerPrintMemory(PassRegistry &registry) {
  registry.addFunction(
      "print-memory", "List the storage that is written, and who writes and reads it", printMemory);
}

} // namespace anf
