// Repeats a sweep of the module, for passes in which one sweep can uncover work for the next.
#ifndef ANF_REWRITE_ROUNDS_H
#define ANF_REWRITE_ROUNDS_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Calls `sweep`, with exact analyses, until it returns false to say that it changed nothing. The
/// rounds are capped to keep the time linear, and reaching the cap is reported.
inline void repeatWhileChanging(Rewriter &rewriter, function_ref<bool()> sweep) {
  constexpr unsigned mostRounds = 16;
  for (unsigned round = 0; round < mostRounds; ++round) {
    if (!sweep())
      return;
    rewriter.sortMarkedGraphs();
    rewriter.analyses().clearIfStale();
  }
  rewriter.reachedLimit("was still changing after " + Twine(mostRounds) + " rounds");
}

} // namespace anf

#endif // ANF_REWRITE_ROUNDS_H
