// Which storage can become values, and what each graph must then take and return.
#ifndef ANF_PASSES_FUNCTIONALIZE_PLAN_H
#define ANF_PASSES_FUNCTIONALIZE_PLAN_H

#include "Aliasing.h"
#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Schedule.h"
#include "anf/Rewrite/Rewriter.h"

#include "llvm/ADT/MapVector.h"

namespace anf::pure {

using Storage = MemoryAnalysis::Storage;

/// A tuple or list of known length, which is followed element by element.
inline bool hasElements(const Type &type) { return type.isSequence() && !type.hasDynamicLength(); }

/// What a group of graphs takes and returns. The leaves of a parameter or a result that holds
/// storage to be promoted are its ports, those of the parameters first.
struct Boundary {
  struct Leaf {
    Type type;
    /// None for a leaf that only travels along.
    std::optional<Storage> storage;
  };
  /// A parameter or the result.
  struct Part {
    Type type;
    unsigned firstPort = 0;
    bool hasPorts = false;
  };

  std::vector<Leaf> leaves;
  std::vector<Part> parameters;
  Part result;
  /// Over the ports of the parameters. None until a call is seen.
  std::optional<Aliasing> entry;
  /// Over all ports. None until a graph is seen to return.
  std::optional<Aliasing> exit;

  /// The ports of the parameters whose last values are returned after the result.
  SmallVector<unsigned> returnedParameters() const;
};

class Plan {
public:
  /// Each choice that is given local storage must have bare graphs for arms, and there must be no
  /// dead code.
  explicit Plan(Module &module);

  /// Rewrites the graphs. Returns the number of writes that have become pure.
  size_t apply(Rewriter &rewriter);
  /// Why this storage stays, as a phrase; null if it does not.
  const char *whyKept(Storage storage) const;
  const MemoryAnalysis &memory() const { return Memory; }

private:
  friend class GraphWalk;
  bool isPromoted(Storage storage) const { return !whyKept(storage); }
  /// Keeps all of these if it keeps any. None if there are none, or they are kept.
  std::optional<Storage> promotedAmong(ArrayRef<Storage> storages);
  void keep(Storage storage, const char *reason) { Kept.try_emplace(storage, reason); }
  Boundary *boundaryOf(const Value &graphOrCall);

  void addPart(Boundary &boundary, Boundary::Part &part, ArrayRef<const Value *> values);
  void findBoundaries();
  void findGraphs();
  void solve();

  Module &TheModule;
  MemoryAnalysis Memory;
  memory::Schedule Order;
  CallSites Sites;
  Paths Views;
  /// The pure forms, from the types that the operands have before any edit.
  llvm::DenseMap<const CNode *, ops::PureForm> WriteForms;
  llvm::DenseMap<const CNode *, std::vector<ops::ViewForm>> ViewForms;
  llvm::DenseMap<Storage, const char *> Kept;
  llvm::DenseMap<const CallGroup *, Boundary> Boundaries;
  /// Those that have anything to do with the storage, callers first, and their nodes in order.
  llvm::MapVector<Graph *, std::vector<CNode *>> Graphs;
};

} // namespace anf::pure

#endif // ANF_PASSES_FUNCTIONALIZE_PLAN_H
