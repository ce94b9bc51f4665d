#include "anf/IR/EditWatch.h"

#include "anf/IR/Module.h"

namespace anf {

EditWatch::EditWatch(Module &module, unsigned interests) { start(module, interests); }

EditWatch &EditWatch::operator=(const EditWatch &) {
  setInterests(0);
  Queue.reset();
  return *this;
}

void EditWatch::start(Module &module, unsigned interests) {
  std::erase_if(module.Watches, [](const auto &queue) { return queue.use_count() == 1; });
  Queue = module.Watches.emplace_back(std::make_shared<Edits>());
  Queue->interests = interests;
}

void EditWatch::drain(function_ref<void(Use &)> onUse, function_ref<void(Graph &)> onSignature) {
  if (!Queue)
    return;
  for (Use *use : Queue->uses)
    if (use->get())
      onUse(*use);
  for (Graph *graph : Queue->signatures)
    if (onSignature && !graph->isErased())
      onSignature(*graph);
  Queue->uses.clear();
  Queue->signatures.clear();
}

void Module::report(Use &use, bool hasOnlyMoved) {
  Value *value = use.get();
  if (!value)
    return;
  unsigned kinds = !hasOnlyMoved || use.isCallee() ? EditWatch::Everything : 0;
  if (isa<Graph>(value))
    kinds |= EditWatch::GraphUses;
  else if (auto *primitive = dyn_cast<Primitive>(value))
    kinds |= primitive->builtin() == Builtin::None && !hasOnlyMoved ? EditWatch::Operators : 0;
  else if (use.isCapture())
    kinds |= EditWatch::Captures;
  if (kinds == 0)
    return;
  for (const std::shared_ptr<EditWatch::Edits> &queue : Watches)
    if (queue->interests & kinds)
      queue->uses.push_back(&use);
}

void Module::reportRelease(Value &value) {
  if (isa<Constant, Primitive>(value))
    return;
  for (const std::shared_ptr<EditWatch::Edits> &queue : Watches)
    if (queue->interests & EditWatch::Releases)
      queue->released.push_back(&value);
}

void Module::noteSignature(Graph &graph) {
  ++Revision;
  for (const std::shared_ptr<EditWatch::Edits> &queue : Watches)
    if ((queue->interests & EditWatch::Everything) &&
        (queue->signatures.empty() || queue->signatures.back() != &graph))
      queue->signatures.push_back(&graph);
}

} // namespace anf
