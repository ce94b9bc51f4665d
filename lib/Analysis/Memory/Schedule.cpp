#include "anf/Analysis/Schedule.h"

#include "anf/Analysis/Callees.h"

#include "llvm/ADT/DenseSet.h"

namespace anf::memory {

Schedule::Schedule(const Module &module, const MemoryAnalysis &memory)
    : ReachesWriter(module), Any(memory.any()) {
  SmallVector<const Graph *> pending;
  auto reach = [&](const Graph &graph) {
    if (!std::exchange(ReachesWriter[&graph], true))
      pending.push_back(&graph);
  };
  for (CNode *writer : memory.writers()) {
    IsWriter[writer] = true;
    reach(*writer->graph());
  }
  while (!pending.empty())
    for (Use &use : pending.pop_back_val()->uses())
      reach(use.graph());
}

bool Schedule::mayWrite(const CNode &node) const {
  Value *called = calledValue(node);
  if (!called || !Any)
    return IsWriter.lookup(&node);
  SmallVector<Value *> callees;
  return !possibleCallees(called, callees) || llvm::any_of(callees, [&](Value *callee) {
    return !isa<Graph>(callee) || ReachesWriter.lookup(cast<Graph>(callee));
  });
}

void Schedule::sort(
    MutableArrayRef<const Value *> values,
    function_ref<void(const Value *, function_ref<void(const Value *)>)> forEachOperand) const {
  // The number of writes that come before a value, itself included.
  llvm::DenseMap<const Value *, uint32_t> epochs;
  uint32_t numWrites = 0;
  for (const Value *value : values) {
    uint32_t epoch = 0;
    if (isa<CNode>(value) && mayWrite(*cast<CNode>(value)))
      epoch = ++numWrites;
    else if (numWrites > 0)
      forEachOperand(
          value, [&](const Value *operand) { epoch = std::max(epoch, epochs.lookup(operand)); });
    if (epoch > 0)
      epochs[value] = epoch;
  }
  if (numWrites > 0)
    llvm::stable_sort(values, [&](const Value *a, const Value *b) {
      return epochs.lookup(a) < epochs.lookup(b);
    });
}

std::vector<CNode *> Schedule::of(const Graph &graph) const {
  llvm::DenseSet<const Value *> live{graph.output()};
  std::vector<const Value *> values;
  for (CNode &node : llvm::reverse(graph.nodes())) {
    if (!live.contains(&node) && llvm::none_of(node.uses(), std::mem_fn(&Use::isCapture)))
      continue;
    values.push_back(&node);
    for (Value *operand : node.operands())
      if (isa<CNode>(operand))
        live.insert(operand);
  }
  std::reverse(values.begin(), values.end());
  sort(values, [](const Value *value, function_ref<void(const Value *)> visit) {
    llvm::for_each(cast<CNode>(value)->operands(), visit);
  });
  std::vector<CNode *> nodes;
  for (const Value *value : values)
    nodes.push_back(const_cast<CNode *>(cast<CNode>(value)));
  return nodes;
}

} // namespace anf::memory
