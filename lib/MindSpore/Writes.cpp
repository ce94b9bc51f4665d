// The writes that MindSpore refuses or runs otherwise than they are meant, as tried on 2.10.
#include "anf/MindSpore/Writes.h"

#include "Analysis/Memory/WrittenConstants.h"
#include "Hazards.h"
#include "IR/Problems.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/IR/Views.h"
#include "anf/Ops/PureForms.h"

namespace anf {

using mindspore::Hazard;

static constexpr const char *Cure = "; --functionalize mends that";

static void checkOrders(const Module &module, const MemoryAnalysis &memory, Problems &problems) {
  memory::Schedule schedule(module, memory);
  CallGraph calls(module);
  for (Graph *graph : calls.topDown()) {
    for (Use *use : mindspore::findLooseCalls(*graph))
      problems.add(
          *use->get(),
          Twine(
              "no UpdateState waits for this call, so MindSpore may make a later write too early") +
              Cure);
    for (const Hazard &hazard : mindspore::findHazards(*graph, memory, schedule)) {
      if (!hazard.isCertain || hazard.kind == Hazard::Race)
        continue;
      const Value &place =
          hazard.later->user() ? *hazard.later->user() : static_cast<Value &>(*graph);
      if (hazard.kind == Hazard::LateRead)
        problems.add(place, "it uses a Load from before the write by " + describe(*hazard.earlier) +
                                ", and MindSpore would show it that write" + Cure);
      else
        problems.add(place, "MindSpore would not make it wait for " + describe(*hazard.earlier) +
                                ", which touches the same tensor" + Cure);
    }
  }
}

static bool showsWholeSource(const CNode &view, const OpInfo &info) {
  std::optional<std::vector<ops::ViewForm>> forms = ops::pureFormsOfView(view, view.arg(0)->type());
  return forms ? forms->front().isWhole : info.name == "ExpandDimsView";
}

/// `Assign` and its like take a value of their target's type.
static void checkStoredValue(const CNode &writer, Problems &problems) {
  StringRef name = writer.opName();
  if ((name != "Assign" && name != "AssignAdd" && name != "AssignSub") || writer.numArgs() < 2)
    return;
  Type target = writer.arg(0)->type().withoutRefKey();
  Type value = writer.arg(1)->type().withoutRefKey();
  if (!target.hasStaticShape() || !value.hasStaticShape())
    return;
  // Only the sum and the difference take one number for another of a different rank.
  bool isOneNumber =
      name != "Assign" && countElements(target.shape()) == 1 && countElements(value.shape()) == 1;
  if ((target.shape() != value.shape() && !isOneNumber) ||
      (name == "Assign" && target.dtype() != value.dtype()))
    problems.add(writer, name + " cannot store " + value.str() + " in " + target.str());
}

Error verifyOrders(const Module &module) {
  Problems problems;
  MemoryAnalysis memory(module, MemoryAnalysis::Doubt::None);
  if (memory.any())
    checkOrders(module, memory, problems);
  return problems.take();
}

Error verifyWrites(const Module &module) {
  MemoryAnalysis memory(module, MemoryAnalysis::Doubt::None);
  if (!memory.any())
    return Error::success();
  Problems problems;
  for (CNode *writer : memory.writers()) {
    if (!writer->hasUses())
      continue;
    checkStoredValue(*writer, problems);
    if (mindspore::isNeverStored(*writer))
      problems.add(*writer,
                   Twine("no UpdateState waits for it, so MindSpore would not store its result") +
                       Cure);
  }
  for (const Value *value : memory.writtenValues()) {
    const auto *node = dyn_cast<CNode>(value);
    const OpInfo *info = node ? findOp(*node) : nullptr;
    if (!memory.mayReachWrite(value) || !value->hasUses())
      continue;
    if (info && info->has(OpInfo::View) && !showsWholeSource(*node, *info))
      problems.add(*node,
                   Twine("it is a view that is written through, which MindSpore refuses") + Cure);
    const auto *input = dyn_cast<Parameter>(value);
    if (input && input->graph()->isMain() && !mindspore::isSharedWithCaller(*input))
      problems.add(*input,
                   Twine("only a callee uses this input, so MindSpore would write to a copy") +
                       Cure);
  }
  for (const memory::WrittenConstant &written : memory::findWrittenConstants(module, memory)) {
    const Use &use = *written.uses.front();
    problems.add(
        use.user() ? *use.user() : static_cast<Value &>(use.graph()),
        Twine("it uses a constant that is written, which MindSpore would not reset for the next ") +
            (written.isRenewed ? "trip or call" : "call of the model") + Cure);
  }
  checkOrders(module, memory, problems);
  return problems.take();
}

const char *whyKeepInputCopied(const CNode &call, ArrayRef<Value *> args, AnalysisCache &analyses) {
  if (!call.graph()->isMain())
    return nullptr;
  auto &memory = analyses.get<MemoryAnalysis>();
  if (llvm::none_of(args, [&](Value *arg) { return memory.mayBeWritten(arg); }))
    return nullptr;
  for (Parameter *input : call.graph()->parameters()) {
    if (!memory.mayReachWrite(input) || mindspore::isSharedWithCaller(*input))
      continue;
    SmallVector<MemoryAnalysis::Storage, 1> ofInput = memory.storageOf(input);
    for (Value *arg : args)
      for (MemoryAnalysis::Storage storage : memory.storageOf(arg))
        if (llvm::is_contained(ofInput, storage))
          return "MindSpore would then write to the caller's tensor, and not to a copy of the "
                 "input";
  }
  return nullptr;
}

} // namespace anf
