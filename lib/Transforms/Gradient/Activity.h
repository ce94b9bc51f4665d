// Which values lie on a path from a variable to the model's output, and so need an adjoint.
#ifndef ANF_LIB_TRANSFORMS_GRADIENT_ACTIVITY_H
#define ANF_LIB_TRANSFORMS_GRADIENT_ACTIVITY_H

#include "Bundles.h"

#include "anf/Analysis/MemoryAnalysis.h"

namespace anf::gradient {

/// What can carry a gradient in a value: a leaf, which is a float, a function or a bundle, or a
/// sequence of parts. Null stands for one that carries none. Building a tuple, indexing it, Load
/// and Depend only pass parts on, so the backward sweep has nothing to do for them.
struct Part {
  bool isLeaf() const { return elements.empty(); }
  bool isActive() const { return isVaried && isUseful; }

  std::vector<Part *> elements;
  Type type;
  /// The value that the part first appears in, and the indices that lead to it there.
  Value *root = nullptr;
  SmallVector<unsigned, 2> path;

  SmallVector<Part *, 1> sources, targets;
  /// It depends on a variable.
  bool isVaried = false;
  /// The output depends on it.
  bool isUseful = false;
};

/// Calls `visit` on each leaf of `shape`, with the leaf in the same place in `other`, or null.
void forEachLeaf(Part *shape, Part *other, function_ref<void(Part &, Part *)> visit);

/// What callers and callees agree on. The arms of a choice share one.
struct Interface {
  SmallVector<Part *> parameters;
  Part *result = nullptr;
  /// Of an indirect call, a Partial or an escaping graph. These cannot tell who is at the other
  /// end, so they pass adjoints for all leaves, and not just for the active ones.
  bool isOpen = false;

  bool passes(const Part &leaf) const { return isOpen || leaf.isActive(); }
};

/// For a module whose calls are normalised. All the calls of a graph are taken together.
class Activity {
public:
  /// Also finds the active elements of each bundle.
  Activity(Module &module, Bundles &bundles, ArrayRef<Graph *> escaping,
           ArrayRef<Value *> variables);

  /// The first thing on a differentiated path that has no gradient.
  Error check() const;

  Part *partOf(const Value *value) const { return Parts.lookup(value); }
  /// Of a graph, a call or a Partial.
  const Interface &interfaceOf(const Value *value) const { return *Interfaces.lookup(value); }
  /// Whether adjoints go back through this interface.
  bool isDifferentiated(const Interface &interface) const;
  bool differentiatesClosures() const { return IndirectResults->isActive(); }
  /// What a Switch, a switch_layer or a computed index chooses from. Empty for any other node.
  ArrayRef<Part *> candidatesOf(const CNode &node) const;
  const MemoryAnalysis &written() const { return Written; }

private:
  struct Obstacle {
    Part *part;
    const Value *where;
    std::string reason;
  };

  Part *createJunction() { return &Storage.emplace_back(); }
  Part *createPart(const Type &type, Value *root, SmallVector<unsigned, 2> path = {});
  Part *createSequence(std::vector<Part *> elements);
  Part *define(Value &value) { return Parts[&value] = createPart(value.type(), &value); }
  Interface *createInterface(ArrayRef<Value *> arguments, const Type &result, bool isOpen);
  Interface *interfaceOfGraph(Graph &graph);

  static void connect(Part *from, Part *to);
  void copy(Part *from, Part *to, const Value &value);
  void gather(Part *from, Part *junction, const Value &value);
  void spread(Part *junction, Part *to, const Value *value = nullptr);

  void visitNode(CNode &node);
  void visitChoice(CNode &node, Part *sequence);
  void visitCall(CNode &node);
  void visitIndirect(CNode &node, Value *callee, ValueRange args);
  void visitOperator(CNode &node);
  bool visitBundling(CNode &node);
  void connectInterface(Graph &graph);
  void connectBundles();
  void activateBundles();
  static void propagate(SmallVector<Part *> pending, bool Part::*flag,
                        SmallVector<Part *, 1> Part::*edges);

  Bundles &Bundled;
  MemoryAnalysis Written;
  std::deque<Part> Storage;
  std::deque<Interface> InterfaceStorage;
  ValueMap<Part *> Parts;
  ValueMap<Interface *> Interfaces;
  llvm::DenseMap<const CNode *, Part *> Candidates;
  std::vector<Obstacle> Obstacles;
  /// Any indirect call is taken to reach any escaping graph, through these.
  Part *IndirectArguments = createJunction();
  Part *IndirectResults = createJunction();
};

Error cannotDifferentiate(const Value &value, const Twine &reason);

} // namespace anf::gradient

#endif // ANF_LIB_TRANSFORMS_GRADIENT_ACTIVITY_H
