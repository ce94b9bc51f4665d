#include "anf/Rewrite/Indexing.h"

#include "anf/Analysis/LookThrough.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Rewrite/Dependencies.h"

namespace anf {

/// Whether the element at `position` is the only one whose evaluation matters.
static bool standsAlone(SequenceView sequence, size_t position, Rewriter &rewriter) {
  // Each element of a wide tuple may be picked, and none of them must cost the whole width.

  ValueRange elements = sequence.elements();
  if (!needsOrder(rewriter, &sequence.node()))
    return true;
  return limits::PickedTuple.allows(elements.size()) && llvm::all_of(elements, [&](Value *other) {
           return other == elements[position] || !needsOrder(rewriter, other);
         });
}

Outcome foldIndexing(CNode &node, Rewriter &rewriter) {
  GetItemView item = *GetItemView::match(&node);
  Resolution indexed = lookThrough(item.sequence());
  Value *source = indexed.target;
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
  SmallVector<Value *, 2> needed = neededDependencies(rewriter, indexed.bypassed, element);
  if (needed.size() > 1 || (sequence && !standsAlone(*sequence, *position, rewriter))) {
    needed = neededDependencies(rewriter, item.sequence(), element);
    if (needed.size() > 1)
      needed = {item.sequence()};
  }
  rewriter.replace(node, needed.empty() ? element : rewriter.depend(element, needed.front()), {});
  return Outcome::changed("indexings folded");
}

} // namespace anf
