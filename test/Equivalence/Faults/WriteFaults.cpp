// The faults that drop, misplace or misorder a write in place.
#include "Edits.h"

#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/Builder.h"

namespace anf {

template <void (*Find)(CNode &, const MemoryAnalysis &, Edits &)>
static bool seedWithMemory(Module &module, std::mt19937_64 &random) {
  MemoryAnalysis memory(std::as_const(module));
  return makeOneEdit(module, random, [&](CNode &node, Edits &edits) { Find(node, memory, edits); });
}

/// Whether it gives a tensor as of a token, as a Load or `Depend(tensor, token)` does.
static bool isTimedRead(const CNode &node) {
  return (node.builtin() == Builtin::Load || node.builtin() == Builtin::Depend) &&
         node.type().isTensor() && tokenOf(node)->type().kind() == Type::Kind::UMonad;
}

/// The nearest write in the graph that may touch the node's first operand, in one direction.
static CNode *nearestWrite(CNode &node, const MemoryAnalysis &memory, bool isLater) {
  auto step = [&](CNode *from) { return isLater ? from->next() : from->previous(); };
  for (CNode *other = step(&node); other; other = step(other))
    if (isWrite(other) && memory.mayShareStorage(other->arg(0), node.arg(0)))
      return other;
  return nullptr;
}

static void setToken(CNode &node, Value *token) { node.setArg(node.numArgs() - 1, token); }

/// Lets the access start when the write does.
static void stopWaiting(CNode &access, CNode &write) {
  if (access.arg(0) == &write)
    access.setArg(0, write.arg(0));
  setToken(access, tokenOf(write));
}

static CNode *copyBefore(CNode &place, Value *tensor) {
  return Builder(place).op("TensorMove", {tensor}, tensor->type().withoutRefKey());
}

static void dropWrite(CNode &node, const MemoryAnalysis &, Edits &edits) {
  if (isWrite(&node) && startsWith(node.opName(), "Inplace"))
    edits.emplace_back([&node] { node.replaceAllUsesWith(node.arg(0)); });
}

static void readTooEarly(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  if (CNode *write = isTimedRead(node) ? nearestWrite(node, memory, /*isLater=*/false) : nullptr)
    edits.emplace_back([&node, write] {
      stopWaiting(node, *write);
      CNode *copy = copyBefore(*write, &node);
      node.replaceUsesIf(copy, [&](Use &use) { return use.user() != copy; });
      setToken(*write, Builder(*write).updateState(tokenOf(*write), copy));
    });
}

static void readTooLate(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  if (CNode *write = isTimedRead(node) ? nearestWrite(node, memory, /*isLater=*/true) : nullptr)
    edits.emplace_back([&node, write] {
      detach(node);
      setToken(node, Builder(node).updateState(tokenOf(*write), write));
    });
}

/// Each keeps its target and its token, and does what the other did.
static void swapWrites(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  CNode *earlier = isWrite(&node) ? nearestWrite(node, memory, /*isLater=*/false) : nullptr;
  if (!earlier || earlier->type() != node.type())
    return;
  edits.emplace_back([&node, earlier] {
    SmallVector<Value *> first = earlier->args().vector();
    SmallVector<Value *> second = node.args().vector();
    std::swap(first.front(), second.front());
    std::swap(first.back(), second.back());
    Value *callee = earlier->callee();
    earlier->setOperands(node.callee(), second);
    node.setOperands(callee, first);
  });
}

static void cutReadFromWrite(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  if (isTimedRead(node) && nearestWrite(node, memory, /*isLater=*/true))
    edits.emplace_back([&node] { detach(node); });
}

static void cutWriteFromRead(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  if (CNode *write = isTimedRead(node) ? nearestWrite(node, memory, /*isLater=*/false) : nullptr)
    edits.emplace_back([&node, write] { stopWaiting(node, *write); });
}

static void cutWriteFromWrite(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  if (CNode *write = isWrite(&node) ? nearestWrite(node, memory, /*isLater=*/false) : nullptr)
    edits.emplace_back([&node, write] { stopWaiting(node, *write); });
}

/// A call no longer waits for an argument that its callee ignores.
static void cutOrderAtCall(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  auto *callee = dyn_cast<Graph>(node.callee());
  auto isWritten = [&](Value *value) { return memory.mayBeWritten(value); };
  if (!callee || llvm::none_of(node.args(), isWritten))
    return;
  for (Parameter *parameter : callee->parameters())
    if (auto *arg = dyn_cast<CNode>(node.arg(parameter->index()));
        arg && !parameter->hasUses() && arg->type().isTensor() && !isWritten(arg))
      for (Value *other : node.args())
        if (isWritten(other) && other->type() == arg->type())
          edits.emplace_back([&node, parameter, other] { node.setArg(parameter->index(), other); });
}

static void writeToCopy(CNode &node, const MemoryAnalysis &, Edits &edits) {
  if (isWrite(&node))
    edits.emplace_back([&node] {
      node.setArg(0, copyBefore(node, Builder(node).load(node.arg(0), tokenOf(node))));
    });
}

static void copyViewedTensor(CNode &node, const MemoryAnalysis &, Edits &edits) {
  if (const OpInfo *info = findOp(node); info && info->has(OpInfo::View))
    edits.emplace_back([&node] {
      node.setArg(0, copyBefore(node, Builder(node).load(node.arg(0), tokenOf(node))));
    });
}

static void copyArgument(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  if (node.primitive() && node.builtin() != Builtin::Partial)
    return;
  for (Use &use : node.operandUses().drop_front())
    if (use.get()->type().isTensor() && memory.mayBeWritten(use.get()))
      edits.emplace_back([&node, &use] { use.set(copyBefore(node, use.get())); });
}

static void mergeWrittenTensors(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  for (Value *arg : node.args())
    if (const Literal *literal = literalOf(arg); literal && memory.mayBeWritten(arg))
      for (Constant *other : node.module().constants())
        if (other != arg && other->hasUses() && other->literal() == *literal)
          edits.emplace_back([arg, other] { arg->replaceAllUsesWith(other); });
  if (!node.primitive() || node.builtin() != Builtin::None || !operatorEffects(node).isPure())
    return;
  for (CNode *other = node.previous(); other; other = other->previous())
    if (other->opName() == node.opName() && llvm::equal(other->args(), node.args()) &&
        (memory.mayBeWritten(&node) || memory.mayBeWritten(other)))
      edits.emplace_back([&node, other] { node.replaceAllUsesWith(other); });
}

static void dropCopy(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  if (node.opName() == "TensorMove" &&
      (memory.mayBeWritten(&node) || memory.mayBeWritten(node.arg(0))))
    edits.emplace_back([&node] { node.replaceAllUsesWith(node.arg(0)); });
}

/// The copy of a Load becomes the storage itself, which is what MindSpore makes of a bare Load.
static void aliasLoadedCopy(CNode &node, const MemoryAnalysis &memory, Edits &edits) {
  CNode *load = node.opName() == "TensorMove" ? asBuiltin(node.arg(0), Builtin::Load) : nullptr;
  if (load && memory.mayBeWritten(load->arg(0)))
    edits.emplace_back([&node, load] {
      node.replaceAllUsesWith(Builder(node).depend(load->arg(0), tokenOf(*load)));
    });
}

ArrayRef<Fault> writeFaults() {
  static constexpr Fault faults[] = {
      {"dropped write", seedWithMemory<dropWrite>},
      {"read too early", seedWithMemory<readTooEarly>},
      {"read too late", seedWithMemory<readTooLate>},
      {"swapped writes", seedWithMemory<swapWrites>},
      {"cut read-write", seedWithMemory<cutReadFromWrite>},
      {"cut write-read", seedWithMemory<cutWriteFromRead>},
      {"cut write-write", seedWithMemory<cutWriteFromWrite>},
      {"cut order at a call", seedWithMemory<cutOrderAtCall>},
      {"write to a copy", seedWithMemory<writeToCopy>},
      {"view of a copy", seedWithMemory<copyViewedTensor>},
      {"copied argument", seedWithMemory<copyArgument>},
      {"merged tensors", seedWithMemory<mergeWrittenTensors>},
      {"dropped copy", seedWithMemory<dropCopy>},
      {"aliased Load", seedWithMemory<aliasLoadedCopy>},
  };
  return faults;
}

} // namespace anf
