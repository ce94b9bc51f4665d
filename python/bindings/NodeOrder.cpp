#include "NodeOrder.h"

#include "Errors.h"
#include "anf/IR/Describe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace anf::python {

void NodeOrder::label(CNode &node) {
  if (hasLabel(node))
    return;
  CNode *first = &node;
  while (first->previous() && !hasLabel(*first->previous()))
    first = first->previous();
  uint64_t count = 0;
  CNode *end = first;
  for (; end && !hasLabel(*end); end = end->next())
    ++count;

  // Inside a gap the steps are short, since more nodes tend to follow at the same spot.
  constexpr uint64_t longStep = uint64_t{1} << 32, shortStep = 1 << 12;
  uint64_t place = first->previous() ? Labels[first->previous()].place : 0;
  uint64_t step = end ? std::min(shortStep, (Labels[end].place - place) / (count + 1)) : longStep;
  if (step == 0) {
    first = node.graph()->firstNode();
    end = nullptr;
    place = 0;
    step = longStep;
  }
  for (CNode *next = first; next != end; next = next->next())
    Labels[next] = {place += step, Epoch};
}

bool NodeOrder::isBefore(CNode &a, CNode &b) {
  label(a);
  label(b);
  return Labels[&a].place < Labels[&b].place;
}

SmallVector<CNode *> NodeOrder::neededSince(CNode &value, CNode &first) {
  llvm::SmallSetVector<CNode *, 8> needed;
  auto add = [&](Value *operand) {
    auto *node = dyn_cast<CNode>(operand);
    if (node && node->graph() == first.graph() && !isBefore(*node, first))
      needed.insert(node);
  };
  add(&value);
  for (size_t next = 0; next < needed.size(); ++next)
    llvm::for_each(needed[next]->operands(), add);
  SmallVector<CNode *> ordered = needed.takeVector();
  llvm::sort(ordered, [&](CNode *a, CNode *b) { return isBefore(*a, *b); });
  return ordered;
}

void NodeOrder::placeBefore(Value &value, ArrayRef<CNode *> users) {
  auto *node = dyn_cast<CNode>(&value);
  CNode *first = nullptr;
  for (CNode *user : users)
    if (node && user->graph() == node->graph() && (!first || isBefore(*user, *first)))
      first = user;
  if (!first || isBefore(*node, *first))
    return;
  SmallVector<CNode *> needed = neededSince(*node, *first);
  llvm::SmallPtrSet<CNode *, 8> isNeeded(needed.begin(), needed.end());
  for (CNode *user : users)
    if (isNeeded.contains(user))
      throw Failure(
          Failure::Edit,
          describe(value) + " needs " + describe(*user) +
              ", so that would make a cycle; to put a node after another, use replace_uses");
  for (CNode *moved : needed) {
    moved->moveTo(*first->graph(), first);
    forget(*moved);
  }
}

} // namespace anf::python
