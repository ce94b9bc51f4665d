// simplify-tuples: do not build a tuple or a list only to take it apart, nor the reverse.
//   TupleGetItem(MakeTuple(a, b), 0)                    =>  a
//   TupleGetItem(Depend(MakeTuple(a, b), u), 0)         =>  Depend(a, u)
//   TupleGetItem((3, 4), 0)                             =>  3
//   MakeTuple(TupleGetItem(t, 0), TupleGetItem(t, 1))   =>  t, if that is all of t
// Where `b` has effects, the result is `Depend(a, b)`.
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/Indexing.h"
#include "anf/Rewrite/Rounds.h"

namespace anf {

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
  applyPatternsWhileChanging(rewriter, patterns);
}

void registerSimplifyTuples(PassRegistry &registry) {
  registry.addFunction("simplify-tuples", "Pick elements straight from the tuples that hold them",
                       simplifyTuples);
}

} // namespace anf
