// Edits a module on behalf of a pass, and does the bookkeeping that every edit needs.
#ifndef ANF_REWRITE_REWRITER_H
#define ANF_REWRITE_REWRITER_H

#include "anf/Analysis/EffectAnalysis.h"
#include "anf/IR/Builder.h"

#include "llvm/ADT/SetVector.h"

namespace anf {

/// What a pattern did with a node.
class [[nodiscard]] Outcome {
public:
  static Outcome noMatch() { return Outcome(StringRef()); }
  /// `counter` is what `--stats` counts this rewrite as. It must be a literal.
  static Outcome changed(llvm::StringLiteral counter = "rewrites") { return Outcome(counter); }

  /// For a name that is no literal. It must last as long as the pass.
  static Outcome changedBy(StringRef counter) { return Outcome(counter); }
  /// Lets a pattern use ANF_TRY. NotKnown declines the node, and any other error fails the pass.
  Outcome(Error error);

  bool isChange() const { return !Counter.empty(); }
  StringRef counter() const { return Counter; }

private:
  friend class PatternDriver;
  struct Failure {
    std::string message;
    bool declines;
  };
  explicit Outcome(StringRef counter) : Counter(counter) {}

  StringRef Counter;
  std::shared_ptr<const Failure> Failed;
};

/// Hears of each rewrite, for counters, remarks and bisection.
class RewriteObserver {
public:
  virtual ~RewriteObserver() = default;
  virtual bool mayRewrite() = 0;
  virtual void applied(const Value &where, StringRef counter) = 0;
  virtual void counted(StringRef counter, uint64_t amount) = 0;
  virtual void declined(const Value &where, const Twine &reason) = 0;
  virtual void reachedLimit(const Twine &limit) = 0;
  virtual bool wantsReasons() const { return true; }
};

/// A builder that also replaces and erases. Its edits keep every effect and its order, remove
/// what they leave dead, and put what they touch on the pattern driver's worklist.
class Rewriter : public Builder {
public:
  explicit Rewriter(AnalysisCache &analyses, RewriteObserver *observer = nullptr)
      : Builder(analyses.module()), Analyses(analyses), Observer(observer) {}
  /// Calls `sortMarkedGraphs`.
  ~Rewriter() override;

  AnalysisCache &analyses() const { return Analyses; }
  template <typename Analysis> Analysis &analysis() const { return Analyses.get<Analysis>(); }
  EffectAnalysis &effects() const { return analysis<EffectAnalysis>(); }

  //===--- Editing ----------------------------------------------------------------------===//

  /// Gives the node's users `value`, and erases the node. Effects that the node's operands reach
  /// and `value` does not are kept, with Depend. The node's own effects are the caller's concern.
  void replace(CNode &node, Value *value);
  /// Likewise, but keeps only the effects that `dropped` reach.
  void replace(CNode &node, Value *value, ArrayRef<Value *> dropped);

  /// Changes the node's operands in place, so it keeps its name, type and scope. It still comes
  /// after the effects that its old operands reached.
  void retarget(CNode &node, Value *callee, ArrayRef<Value *> args);
  /// Likewise, but it is kept only after the effects that `dropped` reach.
  void retarget(CNode &node, Value *callee, ArrayRef<Value *> args, ArrayRef<Value *> dropped);

  /// Points one operand or output elsewhere, with no regard to effects.
  void setUse(Use &use, Value *value);
  /// Points all uses elsewhere, with no regard to effects. `from` is not erased.
  void replaceUses(Value *from, Value *to);

  /// `value`, behind a Depend on whichever effects `dropped` reach and it does not. Any new node
  /// goes at the insertion point.
  Value *keepEffects(Value *value, ArrayRef<Value *> dropped);
  /// Makes the node wait for `dependency`, through a Depend on one of its operands. If it has
  /// none that can take one, its users wait instead.
  void orderAfter(CNode &node, Value *dependency);

  /// Erases a node or graph that has no uses, and then whatever that leaves unused.
  void eraseIfDead(Value *value);

  /// For a graph in which a node may now come before its operand. Sorting costs the size of the
  /// graph, so it waits for `sortMarkedGraphs`.
  void markUnsorted(Graph &graph) { Unsorted.insert(&graph); }
  bool isMarkedUnsorted(Graph &graph) const { return Unsorted.contains(&graph); }
  void sortMarkedGraphs();

  /// The node that a pattern is being offered, or null.
  CNode *offeredNode() const { return Offered; }
  /// Has the pattern driver, if one is running, look at the node again.
  void revisit(CNode &node) {
    if (Touched)
      Touched->push_back(&node);
  }

  //===--- Accounting -------------------------------------------------------------------===//
  // The pattern driver calls the first two. A pass with its own loop does so itself.

  /// Ask before each rewrite. False once `--opt-bisect-limit` is reached.
  bool mayRewrite() const { return !Observer || Observer->mayRewrite(); }
  /// Reports one whole rewrite, after which the module is valid. `counter` must be a literal.
  void applied(const Value &where, StringRef counter);
  /// Adds to a counter without reporting a rewrite.
  void count(llvm::StringLiteral counter, uint64_t amount = 1);
  /// Says, for `--remarks`, why something that matched was left alone.
  Outcome decline(const Value &where, const Twine &reason);
  /// Whether anyone hears that, for a pass whose reasons take time to spell out.
  bool wantsReasons() const { return Observer && Observer->wantsReasons(); }
  /// Tells the user that a cap or a budget ended the work early.
  void reachedLimit(const Twine &limit);

protected:
  void nodeCreated(CNode &node) override { revisit(node); }

private:
  friend class PatternDriver;
  void releaseOperands(SmallVectorImpl<Value *> &released);

  AnalysisCache &Analyses;
  RewriteObserver *Observer;
  std::vector<CNode *> *Touched = nullptr;
  CNode *Offered = nullptr;
  llvm::SetVector<Graph *> Unsorted;
};

/// Puts a builder's insertion point back when it goes out of scope. The node there must not be
/// erased meanwhile.
class InsertionGuard {
public:
  explicit InsertionGuard(Builder &builder) : Guarded(builder), Earlier(builder) {}
  InsertionGuard(const InsertionGuard &) = delete;
  ~InsertionGuard() { Guarded = Earlier; }

private:
  Builder &Guarded;
  Builder Earlier;
};

} // namespace anf

#endif // ANF_REWRITE_REWRITER_H
