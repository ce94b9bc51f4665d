// What a run's dependencies order, as opposed to the sequence in which it happened to go.
#ifndef ANF_LIB_ANALYSIS_MEMORY_ORDER_H
#define ANF_LIB_ANALYSIS_MEMORY_ORDER_H

#include "anf/Support/LLVM.h"

#include <vector>

namespace anf::memory {

/// One step of a run. Steps are numbered as they happen, and 0 is the start.
using Moment = uint32_t;

class Order {
public:
  struct Pair {
    Moment first;
    Moment second;
  };

  void clear() {
    Ends.assign(1, 0);
    Edges.clear();
  }
  /// Makes the next moment wait for this one.
  void waitFor(Moment moment) {
    if (moment != 0)
      Edges.push_back(moment);
  }
  Moment next() {
    Ends.push_back(Edges.size());
    return static_cast<Moment>(Ends.size() - 1);
  }

  /// For each pair, whether `second` is `first` or waits for it, however indirectly. Ask about
  /// many pairs at once: a call takes linear time, and a sweep for each 64 firsts that the longest
  /// chain does not settle.
  std::vector<bool> holds(ArrayRef<Pair> pairs) const;

private:
  /// Where each moment meets the longest chain of moments. One moment waits for another if it
  /// leaves the chain no earlier than the other joins it.
  struct Chain {
    /// The first moment of the chain that is the moment or waits for it; or the largest number.
    std::vector<Moment> joins;
    /// The last moment of the chain that the moment is or waits for; or 0.
    std::vector<Moment> leaves;
  };
  Chain findLongestChain() const;
  ArrayRef<Moment> awaited(Moment moment) const {
    return ArrayRef<Moment>(Edges).slice(Ends[moment - 1], Ends[moment] - Ends[moment - 1]);
  }

  /// Moment m waits for Edges[Ends[m - 1]] up to Edges[Ends[m]].
  std::vector<size_t> Ends = {0};
  std::vector<Moment> Edges;
};

} // namespace anf::memory

#endif // ANF_LIB_ANALYSIS_MEMORY_ORDER_H
