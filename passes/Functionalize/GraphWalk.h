// Follows a graph's storage from node to node, as an interpreter would follow variables. The same
// walk first plans, with no values, and then rewrites.
#ifndef ANF_PASSES_FUNCTIONALIZE_GRAPHWALK_H
#define ANF_PASSES_FUNCTIONALIZE_GRAPHWALK_H

#include "Plan.h"

#include "llvm/ADT/DenseSet.h"

namespace anf::pure {

class GraphWalk {
public:
  /// Without a rewriter it only plans.
  GraphWalk(Plan &plan, Graph &graph, Rewriter *rewriter);

  struct Stop {
    /// The call at which it waits; null at the end of the graph.
    CNode *call = nullptr;
    /// Whether it has changed the entry of that call's callees, or else the graph's exit.
    bool changed = false;
  };
  Stop resume(int64_t &stepsLeft);
  bool hasEnded() const { return HasEnded; }
  bool hasPassed(const CNode &call) const { return PassedCalls.contains(&call); }
  size_t numWrites() const { return NumWrites; }

private:
  /// One tensor's storage, in one call of the graph.
  struct Cell {
    Storage storage;
    Type type;
    /// What it holds now.
    Value *contents = nullptr;
    /// The cells that it may be, without our knowing.
    SmallVector<unsigned, 2> overlaps = {};
    bool isParameter = false;
    // As in Aliasing::Port.
    bool isStale = false;
    bool isWritten = false;
    bool isLost = false;
  };
  /// What a value of the graph stands for: a view of a cell, a sequence, or just itself.
  struct Place {
    /// Its contents when the place was made. Null while planning.
    Value *value = nullptr;
    std::optional<unsigned> cell = {};
    Path path = 0;
    /// What the cell held then.
    Value *contents = nullptr;
    std::shared_ptr<const std::vector<Place>> elements = {};
    bool isList = false;
    unsigned depth = 0;
  };

  // Cells and places (GraphWalk.cpp).
  Place newCell(Storage storage, const Type &type, Value *contents);
  Place placeIn(unsigned cell, Path path);
  Place placeOf(Value *value);
  Place sequenceOf(std::vector<Place> elements, bool isList, Value *value);
  Place elementOf(const Place &sequence, unsigned index);
  void forEachCell(const Place &place, function_ref<void(Cell &)> visit);
  void keep(const Place &place, const char *reason);
  void overlap(unsigned first, unsigned second);
  void checkRead(const Place &place);
  Value *valueNow(const Place &place);
  void write(const Place &place, Value *value);
  void markOverlapsStale(unsigned cell, bool areLost);

  // Nodes (GraphWalk.cpp).
  void visit(CNode &node);
  void visitBuiltin(CNode &node);
  void visitView(CNode &node);
  void visitWrite(CNode &node);
  void visitOperator(CNode &node);
  Value *afterTokens(Value *value, const CNode &node);
  void passOn(Use &use);
  void readOperand(Use &use);
  Place freshPlace(const CNode &node, Value *value, const Type &type,
                   std::optional<unsigned> index);

  // Boundaries (GraphWalkCalls.cpp).
  void enter();
  std::optional<Stop> visitCall(CNode &call, Boundary &boundary);
  void afterCall(CNode &call, const Boundary &boundary, std::vector<Place> &ports);
  Stop leave();
  void appendPorts(const Place &place, const Type &type, const Boundary &boundary,
                   std::vector<Place> &ports);
  Aliasing describe(ArrayRef<Place> ports);
  Value *carriedBy(const Aliasing &aliasing, ArrayRef<Place> ports, unsigned port);
  void addPorts(const Aliasing &aliasing, const Boundary &boundary, ArrayRef<Place> carried,
                std::vector<Place> &ports);
  Place assemble(const Type &type, ArrayRef<Place> &leaves);
  Value *inOwnPosition(Value *element, size_t position);
  void appendLeaves(const Place &place, const Type &type, std::vector<Place> &leaves);

  Plan &ThePlan;
  Graph &TheGraph;
  Rewriter *Build;
  ArrayRef<CNode *> Nodes;
  std::vector<Cell> Cells;
  llvm::DenseMap<const Value *, Place> Places;
  /// The ports of the graph's own parameters.
  std::vector<Place> Given;
  llvm::DenseSet<const CNode *> PassedCalls;
  /// For a call and an element of its result, a later element that holds the same tensor.
  llvm::DenseMap<std::pair<const Value *, size_t>, size_t> TwinElements;
  /// The node that new ones take their scope from.
  const CNode *Current = nullptr;
  /// See `findEndOfTokenChain`. Null while planning.
  Value *LastToken = nullptr;
  size_t NumWrites = 0;
  bool HasEnded = false;
};

} // namespace anf::pure

#endif // ANF_PASSES_FUNCTIONALIZE_GRAPHWALK_H
