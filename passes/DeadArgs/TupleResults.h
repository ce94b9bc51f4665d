// The graphs that return tuples whose elements can be told apart, and where those tuples go.
#ifndef ANF_PASSES_DEADARGS_TUPLERESULTS_H
#define ANF_PASSES_DEADARGS_TUPLERESULTS_H

#include "anf/Analysis/CallSites.h"

namespace anf {

/// One tuple as several groups return it: those that hand it on to each other by tail calls.
struct TupleResult {
  SmallVector<const CallGroup *, 1> groups;
  /// The MakeTuples that build it and have no other use.
  SmallVector<CNode *, 2> builders;
  size_t length = 0;
};

class TupleResults {
public:
  TupleResults(const Module &module, const CallSites &sites);

  /// Only those whose groups may all change their signatures.
  ArrayRef<TupleResult> all() const { return Results; }
  /// For a call, or a Depend on one, the index of the result that it yields.
  std::optional<unsigned> yieldedBy(const Value *value) const { return Yielded.lookup(value); }
  /// For a graph or a builder, the index of the result that it gives.
  std::optional<unsigned> givenBy(const Value *value) const { return Given.lookup(value); }

private:
  void add(TupleResult result);

  std::vector<TupleResult> Results;
  ValueMap<std::optional<unsigned>> Yielded;
  ValueMap<std::optional<unsigned>> Given;
};

} // namespace anf

#endif // ANF_PASSES_DEADARGS_TUPLERESULTS_H
