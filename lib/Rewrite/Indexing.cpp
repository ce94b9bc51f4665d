#include "anf/Rewrite/Indexing.h"

#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/Rewrite/Dependencies.h"
#include "anf/Rewrite/Pattern.h"
#include "anf/Rewrite/Rounds.h"
#include "anf/Rewrite/Runnable.h"

namespace anf {

/// Whether the element at `position` is the only one whose evaluation matters.
static bool standsAlone(SequenceView sequence, size_t position, Rewriter &rewriter) {
  // Each element of a wide tuple may be picked, and none of them must cost the whole width.
  constexpr size_t widest = 16;
  ValueRange elements = sequence.elements();
  if (!needsOrder(rewriter, &sequence.node()))
    return true;
  return elements.size() <= widest && llvm::all_of(elements, [&](Value *other) {
           return other == elements[position] || !needsOrder(rewriter, other);
         });
}

Outcome foldIndexing(CNode &node, Rewriter &rewriter) {
  GetItemView item = *GetItemView::match(&node);
  constexpr unsigned longestChain = 64;
  Value *source = item.sequence();
  SmallVector<Value *> dependencies;
  for (unsigned step = 0; step < longestChain && DependView::match(source); ++step) {
    llvm::append_range(dependencies, DependView::match(source)->dependencies());
    source = DependView::match(source)->value();
  }
  auto sequence = SequenceView::match(source);
  const Literal *literal = literalOf(source);
  if (!sequence && !(literal && literal->isSequence()))
    return Outcome::noMatch();
  bool isList = sequence ? sequence->isList() : literal->kind() == Literal::Kind::List;
  if (isList && rewriter.analysis<MemoryAnalysis>().mayBeWritten(source))
    return rewriter.decline(node, "the list may be changed in place");
  std::optional<size_t> position =
      item.position(sequence ? sequence->elements().size() : literal->elements().size());
  if (!position)
    return rewriter.decline(node, "the index is not a constant in range");
  if (const char *reason = sequence ? whyNotForward(node, sequence->elements()[*position])
                                    : whyNotForward(node, literal->elements()[*position]))
    return rewriter.decline(node, reason);

  Value *element = sequence ? sequence->elements()[*position]
                            : rewriter.constant(literal->elements()[*position]);
  // One Depend on all that was indexed takes the place of this node, so the graph never grows.
  SmallVector<Value *, 2> needed = neededDependencies(rewriter, dependencies, element);
  if (needed.size() > 1 || (sequence && !standsAlone(*sequence, *position, rewriter))) {
    needed = neededDependencies(rewriter, item.sequence(), element);
    if (needed.size() > 1)
      needed = {item.sequence()};
  }
  rewriter.replace(node, needed.empty() ? element : rewriter.depend(element, needed.front()), {});
  return Outcome::changed("indexings folded");
}

static Outcome foldRepacking(CNode &node, Rewriter &rewriter) {
  SequenceView sequence = *SequenceView::match(&node);
  ValueRange elements = sequence.elements();
  auto first = elements.empty() ? std::nullopt : GetItemView::match(elements.front());
  if (!first)
    return Outcome::noMatch();
  for (size_t index = 0; index < elements.size(); ++index) {
    auto item = GetItemView::match(elements[index]);
    if (!item || item->sequence() != first->sequence() || item->position(elements.size()) != index)
      return Outcome::noMatch();
  }
  Type type = first->sequence()->type();
  if (!type.isSequence() || type.hasDynamicLength())
    return rewriter.decline(node, "the length of the source is not known");
  if (type.elements().size() != elements.size() ||
      sequence.isList() != (type.kind() == Type::Kind::List))
    return Outcome::noMatch();
  if (llvm::any_of(node.uses(),
                   [](Use &use) { return use.user() && SwitchLayerView::match(use.user()); }))
    return rewriter.decline(node, "switch_layer needs a MakeTuple");
  auto isWritten = [&](Value *list) {
    return rewriter.analysis<MemoryAnalysis>().mayBeWritten(list);
  };
  if (sequence.isList() && (isWritten(&node) || isWritten(first->sequence())))
    return rewriter.decline(node, "one of the two lists may be changed in place");
  rewriter.replace(node, first->sequence(), {});
  return Outcome::changed("repackings folded");
}

void simplifyTuples(Rewriter &rewriter) {
  const Pattern patterns[] = {{Builtin::TupleGetItem, foldIndexing},
                              {Builtin::ListGetItem, foldIndexing},
                              {Builtin::MakeTuple, foldRepacking},
                              {Builtin::MakeList, foldRepacking}};
  repeatWhileChanging(rewriter, [&] { return applyPatterns(rewriter, patterns); });
}

} // namespace anf
