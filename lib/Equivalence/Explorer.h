// Chooses the paths to try. A path is the sequence of arms taken at the tests that were open.
#ifndef ANF_LIB_EQUIVALENCE_EXPLORER_H
#define ANF_LIB_EQUIVALENCE_EXPLORER_H

#include "Interpreter/Random.h"

#include "anf/IR/Module.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace anf::eval {

/// Each path follows an earlier one up to a fork that none has taken, so no path comes twice.
/// Arms that no path has taken come first.
class Explorer {
public:
  struct Turn {
    const CNode *node;
    size_t arm;
  };

  /// The first path makes the turns in `script`, at those of its nodes that come up.
  Explorer(uint64_t seed, ArrayRef<Turn> script);

  bool hasMorePaths() const { return Paths.empty() || !Forks.empty(); }
  void startPath();
  size_t choose(const CNode &node, size_t numArms);
  /// The turns of the current path.
  ArrayRef<Turn> path() const { return Paths.back(); }
  /// Says that a path grew too long, so that later ones seek the ways out of recursions.
  void hurry() { IsHurried = true; }

private:
  struct Fork {
    size_t path;
    size_t position;
    size_t arm;
  };
  size_t pickFork();
  size_t pickArm(const CNode &node, size_t numArms);

  Random Dice;
  std::vector<std::vector<Turn>> Paths;
  std::vector<Fork> Forks;
  /// The turns that the current path starts with.
  std::vector<Turn> Prefix;
  /// The last is the next.
  llvm::DenseMap<const CNode *, SmallVector<size_t>> Script;
  llvm::DenseSet<std::pair<const CNode *, size_t>> Taken;
  struct Visits {
    uint64_t count = 0;
    uint64_t phase = 0;
  };
  llvm::DenseMap<const CNode *, Visits> VisitsOnPath;
  bool IsHurried = false;
};

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_EXPLORER_H
