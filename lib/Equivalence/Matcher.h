// Decides whether terms of the two models are the same, pairing their random draws as it goes.
#ifndef ANF_LIB_EQUIVALENCE_MATCHER_H
#define ANF_LIB_EQUIVALENCE_MATCHER_H

#include "Numeric.h"

namespace anf::eval {

/// The choices that one attempt at a path makes, where several pairings fit what is known so far.
/// Attempts go through the combinations like an odometer.
class Guesses {
public:
  size_t guess(size_t count);
  /// Starts an attempt with other choices. False if none are left.
  bool advance();

private:
  struct Choice {
    size_t taken;
    size_t count;
  };
  std::vector<Choice> Choices;
  size_t Next = 0;
};

/// Draws pair off one to one, and so do the nodes that make them, unless they have no seed.
class Matcher {
public:
  /// With `numeric`, terms that differ may still agree on real tensors.
  explicit Matcher(Numeric *numeric) : Evaluator(numeric) {}

  /// On success the pairings that it needed stay.
  bool unify(const Term *before, const Term *after);
  enum class Fit : uint8_t { No, IfDrawsArePaired, Yes };
  /// What `unify` would say, with nothing kept.
  Fit test(const Term *before, const Term *after);

  /// Where the last failure lay: the terms that part, and those that have them as operands.
  TermPair failure() const { return Failure; }
  TermPair failureParent() const { return FailureParent; }

  bool allowsNumeric() const { return Evaluator != nullptr; }
  bool usedNumeric() const { return NumNumeric != 0; }
  /// The draw of the other model that this one is paired with, or null.
  const Term *partner(const Term *draw) const { return Partners.lookup(draw); }
  /// Whether the node that made this draw, in the second model, has a partner.
  bool generatorIsPaired(const Term *draw) const {
    return Generators[After].count(draw->origin[After]);
  }

private:
  struct Step {
    enum class Kind : uint8_t { Same, Close, Draws, Generators } kind;
    TermPair pair;
  };
  bool pairDraws(TermPair pair);
  struct Frame;
  struct Search;
  bool reconsider(Frame &frame, Search &search);

  void remember(Step::Kind kind, TermPair pair);
  void undo(size_t mark);

  Numeric *Evaluator;
  llvm::DenseSet<std::pair<const Term *, const Term *>> Same;
  llvm::DenseMap<const Term *, const Term *> Partners;
  llvm::DenseMap<const Value *, const Value *> Generators[2];
  size_t NumNumeric = 0;
  /// What has been added to the above, in order.
  std::vector<Step> Trail;
  TermPair Failure;
  TermPair FailureParent;
};

/// The tests or the effects of the first model, each of which one of the second may claim.
class Pool {
public:
  struct Entry {
    const Term *term;
    const CNode *node;
    /// Whether it can matter which of several equal entries is claimed.
    bool isPlaced = false;
    /// Whether it must be claimed after the last entry with its skeleton.
    bool followsTwin = false;
    bool isClaimed = false;
  };

  Pool(std::vector<Entry> entries, Matcher &matcher, Guesses &guesses);
  /// The index of the entry that `term` is, if any. If `mayBeNew`, it need not be any, even
  /// though some pairing of draws would make it one.
  std::optional<size_t> claim(const Term *term, const CNode &node, bool mayBeNew);
  ArrayRef<Entry> entries() const { return Entries; }

private:
  struct Bucket {
    SmallVector<size_t, 1> entries;
    /// Those before this one are claimed.
    size_t firstOpen = 0;
  };
  SmallVector<size_t> findCandidates(const Term *term, bool &isCertain);
  std::optional<size_t> findClose(const Term *term);

  std::vector<Entry> Entries;
  llvm::DenseMap<const Term *, Bucket> BySkeleton;
  size_t FirstOpen = 0;
  Matcher &Terms;
  Guesses &Choices;
};

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_MATCHER_H
