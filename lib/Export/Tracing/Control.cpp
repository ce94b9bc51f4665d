// Follows calls and jumps. A block that several paths reach is traced once: each path leaves a case
// for it, and it runs when no path that could reach it is left.
#include "Tracer.h"

#include "anf/IR/Describe.h"

#include "llvm/ADT/ScopeExit.h"

namespace anf::tracing {

/// Past this many Ifs and Loops, blocks follow each other under conditions, and do not nest.
static constexpr unsigned NaturalDepth = 16;
static constexpr unsigned MostCallDepth = 200;

Cases Tracer::jumpsOf(const Object &callee, ArrayRef<Object> args) {
  if (!callee.cases)
    refuse("what it calls is not known");
  Cases jumps = *callee.cases;
  for (Case &jump : jumps)
    llvm::append_range(jump.args, args);
  return jumps;
}

Cases Tracer::returning(Object result) {
  return {{nullptr, {std::move(result)}, Built.truth(true)}};
}

Object Tracer::resultOf(const Cases &cases) {
  if (cases.size() != 1)
    refuse("its paths give values of different types");
  return cases.front().args.front();
}

Object Tracer::call(Cases jumps, const CNode *site) {
  const Graph *caller = site ? site->graph() : &Source.main();
  bool recurses =
      site && llvm::any_of(jumps, [&](const Case &jump) {
        return isa<Graph>(jump.target) && Calls.inSameCycle(caller, cast<Graph>(jump.target));
      });
  // Recursion that no condition on data has steered comes to an end by itself.
  unsigned earlier = Recursing[caller];
  if (recurses && earlier != 0 && earlier <= Depth)
    refuse("it is recursion, and not in tail position");
  if (CallDepth == MostCallDepth)
    throw GivenUp{describe(*site) + ": calls nest over " + std::to_string(MostCallDepth) + " deep"};

  ++CallDepth;
  if (recurses)
    Recursing[caller] = Depth + 1;
  auto leave = llvm::make_scope_exit([&] {
    --CallDepth;
    Recursing[caller] = earlier;
  });
  return resultOf(follow(std::move(jumps), {}));
}

/// Removes the wanted cases, and gives them with the condition that one of them holds.
std::pair<Cases, Value *> Tracer::takeCases(Cases &cases,
                                            function_ref<bool(const Case &)> isWanted) {
  Cases taken, rest;
  for (Case &each : cases)
    (isWanted(each) ? taken : rest).push_back(std::move(each));
  cases = std::move(rest);
  Value *holds = Built.truth(cases.empty());
  for (const Case &each : taken)
    holds = Built.either(holds, each.holds);
  for (Cases *part : {&taken, &cases})
    if (part->size() == 1)
      part->front().holds = Built.truth(true);
  return {std::move(taken), holds};
}

bool Tracer::mayFollow(const Case &jump, const Region &region) const {
  auto *graph = dyn_cast_or_null<Graph>(jump.target);
  if (!graph)
    return jump.target != nullptr;
  if (region.loop &&
      (!Jumps.contains(*region.loop, graph) || Jumps.loopHeadedBy(graph) == region.loop))
    return false;
  unsigned place = Subtrees.lookup(graph).first;
  return region.roots.empty() || llvm::any_of(region.roots, [&](Graph *root) {
           return place >= Subtrees.lookup(root).first && place < Subtrees.lookup(root).second;
         });
}

Cases Tracer::follow(Cases pending, const Region &region) {
  auto rankOf = [&](const Case &jump) {
    return isa<Graph>(jump.target) ? Jumps.rankOf(cast<Graph>(jump.target)) : 0;
  };
  while (true) {
    spend(pending.size());
    std::optional<size_t> first;
    for (size_t index = 0; index < pending.size(); ++index)
      if (mayFollow(pending[index], region) &&
          (!first || rankOf(pending[index]) < rankOf(pending[*first])))
        first = index;
    if (!first)
      return pending;
    pending = followOne(std::move(pending), *first, region);
  }
}

Cases Tracer::followOne(Cases pending, size_t chosen, const Region &region) {
  auto loopAt = [&](const Case &jump) {
    return llvm::isa_and_nonnull<Graph>(jump.target) ? Jumps.loopHeadedBy(cast<Graph>(jump.target))
                                                     : nullptr;
  };
  const Loops::Loop *loop = loopAt(pending[chosen]);
  const Case *wanted = &pending[chosen];
  std::pair<Cases, Value *> taken = takeCases(
      pending, [&](const Case &jump) { return loop ? loopAt(jump) == loop : &jump == wanted; });
  auto run = [&] { return loop ? repeat(*loop, taken.first) : runBlock(taken.first.front()); };
  if (pending.empty())
    return run();

  // Each arm goes on with the blocks that only it can reach.
  Region whenTaken{region.loop}, otherwise{region.loop};
  for (const Case &jump : taken.first)
    if (auto *graph = dyn_cast<Graph>(jump.target))
      whenTaken.roots.push_back(graph);
  for (const Case &jump : pending)
    if (auto *graph = dyn_cast_or_null<Graph>(jump.target))
      if (Jumps.numEntries(graph) <= 1 && mayFollow(jump, region))
        otherwise.roots.push_back(graph);
  auto goOn = [&](Cases cases, const Region &part) {
    return Depth > NaturalDepth || part.roots.empty() ? cases : follow(std::move(cases), part);
  };
  return branch(
      taken.second, [&] { return goOn(run(), whenTaken); },
      [&] { return goOn(pending, otherwise); });
}

/// Runs the one block that each case names.
Cases Tracer::runEach(Cases cases) {
  if (cases.size() == 1)
    return runBlock(cases.front());
  const Case *middle = &cases[cases.size() / 2];
  std::pair<Cases, Value *> early =
      takeCases(cases, [&](const Case &each) { return &each < middle; });
  return branch(early.second, [&] { return runEach(early.first); }, [&] { return runEach(cases); });
}

} // namespace anf::tracing
