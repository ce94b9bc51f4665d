// Repeats a sweep of the module, for passes in which one sweep can uncover work for the next.
#ifndef ANF_REWRITE_ROUNDS_H
#define ANF_REWRITE_ROUNDS_H

#include "anf/Rewrite/Pattern.h"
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

/// Repeats `applyPatterns` like that. It leaves the Focus on what its last sweep changed.
void applyPatternsWhileChanging(Rewriter &rewriter, ArrayRef<Pattern> patterns);

} // namespace anf

#endif // ANF_REWRITE_ROUNDS_H
