// A decision tree over the patterns of all rules, which finds the few that may match a node.
#ifndef ANF_LIB_RULES_INDEX_H
#define ANF_LIB_RULES_INDEX_H

#include "Syntax.h"

#include <unordered_map>

namespace anf::rules {

/// Patterns that start alike share their first tests, so a node pays for the shapes of pattern that
/// it fits, and not for the number of rules.
class Index {
public:
  void add(const Expr &pattern, unsigned rule);
  /// In increasing order. It may give rules that do not match.
  SmallVector<unsigned> find(CNode &node) const;
  /// Whether a pattern may start with the node's operator.
  bool hasRoot(const CNode &node) const;

private:
  /// A value, by the inputs that lead to it from the root, or one of its options.
  struct Place {
    SmallVector<unsigned, 4> path;
    std::string option;
    /// Asks only whether the value may be a constant.
    bool asksKind = false;
    bool operator==(const Place &) const = default;
  };
  /// The next state, by what is at a place: an operator or a constant.
  struct Test {
    Place place;
    std::unordered_map<uint64_t, unsigned> next;
  };
  struct State {
    std::vector<Test> tests;
    SmallVector<unsigned, 1> rules;
  };
  using Pending = SmallVector<std::pair<Place, const Expr *>>;

  unsigned follow(unsigned state, const Place &place, uint64_t key);
  void insert(unsigned state, Pending pending, size_t numVariants, unsigned rule);

  std::vector<State> States{1};
};

} // namespace anf::rules

#endif // ANF_LIB_RULES_INDEX_H
