// --profile: where the time of a run went.
#ifndef ANF_TOOLS_ANF_RUN_PROFILE_H
#define ANF_TOOLS_ANF_RUN_PROFILE_H

#include "anf/IR/Module.h"
#include "llvm/ADT/MapVector.h"

namespace anf {

class Profile {
public:
  void add(const CNode &node, double seconds);
  /// A line for each operator, or each node, with the slowest first.
  void print(double totalSeconds, bool byNode, raw_ostream &stream) const;

private:
  struct Time {
    double seconds = 0;
    uint64_t calls = 0;
  };
  llvm::MapVector<const CNode *, Time> OfNodes;
};

} // namespace anf

#endif // ANF_TOOLS_ANF_RUN_PROFILE_H
