// The strategy behind Explorer.h.
#include "Explorer.h"

#include <bit>

namespace anf::eval {

Explorer::Explorer(uint64_t seed, ArrayRef<Turn> script) : Dice(seed) {
  for (const Turn &turn : llvm::reverse(script))
    Script[turn.node].push_back(turn.arm);
}

size_t Explorer::pickFork() {
  for (size_t index = 0; index < Forks.size(); ++index) {
    const Fork &fork = Forks[index];
    if (!Taken.contains({Paths[fork.path][fork.position].node, fork.arm}))
      return index;
  }
  // Long paths leave the most forks, and forking late would make them longer and more alike.
  size_t earliest = Dice.below(Forks.size());
  for (int more = 0; more < 2; ++more)
    if (size_t other = Dice.below(Forks.size()); Forks[other].position < Forks[earliest].position)
      earliest = other;
  return earliest;
}

void Explorer::startPath() {
  VisitsOnPath.clear();
  if (!Paths.empty()) {
    Script.clear();
    std::swap(Forks[pickFork()], Forks.back());
    Fork fork = Forks.back();
    Forks.pop_back();
    Prefix.assign(Paths[fork.path].begin(), Paths[fork.path].begin() + fork.position + 1);
    Prefix.back().arm = fork.arm;
  }
  Paths.emplace_back();
}

size_t Explorer::pickArm(const CNode &node, size_t numArms) {
  if (auto script = Script.find(&node); script != Script.end() && !script->second.empty())
    return script->second.pop_back_val() % numArms;
  size_t arm = Dice.below(numArms);
  for (size_t offset = 0; offset < numArms; ++offset)
    if (!Taken.contains({&node, (arm + offset) % numArms}))
      return (arm + offset) % numArms;
  if (!IsHurried)
    return arm;

  // Chance may never end a recursion that calls itself several times. Keeping to each arm in turn,
  // for four times as long as the last, soon gives the base case long enough to finish it.
  Visits &visits = VisitsOnPath[&node];
  if (visits.count++ == 0)
    visits.phase = arm;
  return (visits.phase + std::bit_width(visits.count) / 2) % numArms;
}

size_t Explorer::choose(const CNode &node, size_t numArms) {
  size_t position = Paths.back().size();
  size_t arm = position < Prefix.size() ? Prefix[position].arm % numArms : pickArm(node, numArms);
  for (size_t other = 0; other < numArms && position >= Prefix.size(); ++other)
    if (other != arm)
      Forks.push_back({Paths.size() - 1, position, other});
  Taken.insert({&node, arm});
  Paths.back().push_back({&node, arm});
  return arm;
}

} // namespace anf::eval
