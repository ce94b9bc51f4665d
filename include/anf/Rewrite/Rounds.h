// Repeats a sweep of the module, for passes in which one sweep can uncover work for the next.
#ifndef ANF_REWRITE_ROUNDS_H
#define ANF_REWRITE_ROUNDS_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Calls `sweep`, with exact analyses, until it returns false to say that it changed nothing. The
/// rounds are capped to keep the time linear, and reaching the cap is reported.
inline void repeatWhileChanging(Rewriter &rewriter, function_ref<bool()> sweep) {
  for (unsigned round = 0; limits::Rounds.allowsAnother(round); ++round) {
    if (!sweep())
      return;
    rewriter.sortMarkedGraphs();
    rewriter.analyses().clearIfStale();
  }
  rewriter.reachedLimit("was still changing after " + Twine(limits::Rounds.most) + " rounds");
}

} // namespace anf

#endif // ANF_REWRITE_ROUNDS_H
