// Gives a graph a new signature, in which what its callers know is no longer passed.
#ifndef ANF_TRANSFORMS_SPECIALIZE_H
#define ANF_TRANSFORMS_SPECIALIZE_H

#include "anf/Transforms/Inliner.h"

#include "llvm/ADT/DenseSet.h"

namespace anf {

/// Whether a constant is to be built into a graph. The parameter receives it, and may be null.
using ConstantFilter = function_ref<bool(Constant &, Parameter *)>;

/// How to rebuild some values inside another graph: their known structure, such as "a Partial of
/// @f", and the leaves that must still be passed.
class Recipe {
public:
  struct Options {
    /// Whether a leaf that occurs twice is passed once.
    bool shareLeaves = false;
    /// The constants that count as known structure; by default none.
    ConstantFilter isKnownConstant = nullptr;
  };

  struct Leaf {
    Value *value;
    /// A parameter that receives it today, which gives it a name and a type; may be null.
    Parameter *receiver;
  };

  explicit Recipe(Options options) : Settings(options) {}

  /// Appends a value, and returns its position. Closures, choices between closures and tuples of
  /// them are taken apart, to a bounded depth.
  unsigned add(Value *value, Parameter *receiver = nullptr);

  /// Whether anything added is more than a leaf.
  bool hasStructure() const { return HasStructure; }
  bool isLeaf(unsigned position) const { return Steps[position].kind == Kind::Leaf; }
  size_t numLeaves() const { return Leaves.size(); }
  /// In the order in which they are passed: as found, but tokens last.
  SmallVector<Leaf> leaves() const;
  SmallVector<Value *> leafValues() const;
  /// What the values needed that their leaves do not. Its effects must be kept.
  ArrayRef<Value *> bypassed() const { return Bypassed; }
  /// Equal for recipes that one graph can serve.
  std::vector<uint32_t> key() const;

  /// Adds a parameter to `graph` for each leaf.
  void addParameters(Graph &graph) const;
  /// Builds the value at `position` from those parameters, at the rewriter's insertion point.
  Value *rebuild(unsigned position, Rewriter &rewriter) const;

private:
  enum class Kind : uint8_t { Leaf, Known, Partial, Tuple, List, Switch, SwitchLayer };
  /// In prefix order: a step is followed by its `count` operands.
  struct Step {
    Kind kind;
    /// For a Leaf, its index instead.
    uint32_t count;
    /// The value of a Known step; for the rest, null.
    Value *known;
  };
  bool takeApart(Value *value, unsigned depth);
  void append(Value *value, Parameter *receiver, unsigned depth);
  bool holdsStructure(Value *value, unsigned depth, Fuel &fuel) const;
  Value *rebuildStep(unsigned &step, Rewriter &rewriter) const;
  unsigned positionOf(uint32_t leaf) const;

  struct LeafInfo : Leaf {
    bool isToken;
    /// Among the tokens, or among the others.
    unsigned rank;
  };
  Options Settings;
  SmallVector<Step> Steps;
  SmallVector<LeafInfo> Leaves;
  llvm::SmallDenseMap<Value *, uint32_t> LeafIndex;
  SmallVector<Value *, 2> Bypassed;
  unsigned NumTokens = 0;
  bool HasStructure = false;
};

/// Makes `wrapper`, a new graph that only calls another, into that graph with a new signature:
/// it takes the body, the attributes and, if the body moves, the names. `call` is the call in it,
/// which `Inliner::whyNotPlace` must accept.
void absorbCallee(Graph &wrapper, CNode &call, Inliner &inliner);

/// Redirects calls to versions of their callees that have the known arguments built in. Calls
/// with the same known arguments share a version, which is how recursion ends.
class Specializer {
public:
  Specializer(Rewriter &rewriter, Inliner &inliner) : TheRewriter(rewriter), TheInliner(inliner) {}

  /// For a direct call, or a Partial of a graph. Closures are always known, and so are the
  /// constants that the predicate accepts.
  Outcome specialize(CNode &site, ConstantFilter isKnownConstant = nullptr);

private:
  const char *whyEndless(CNode &site, Graph &callee, ArrayRef<Parameter *> functions);

  Rewriter &TheRewriter;
  Inliner &TheInliner;
  /// By the callee's id, followed by the recipe's key.
  std::map<std::vector<uint32_t>, Graph *> Versions;
  llvm::DenseSet<Graph *> PassingOwnClosure;
};

} // namespace anf

#endif // ANF_TRANSFORMS_SPECIALIZE_H
