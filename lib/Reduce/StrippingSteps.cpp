// The edits that take away what is private or bulky: data, scopes, hints, attributes and names.
#include "Candidate.h"

namespace anf::reduction {

static Tensor zerosLike(const Tensor &tensor) {
  return Tensor::fromBytes(tensor.dtype(), tensor.shape(),
                           std::string(tensor.bytes().size(), '\0'));
}

static bool isZero(const Tensor &tensor) {
  return tensor.bytes().find_first_not_of('\0') == StringRef::npos;
}

static void dropWeightData(Candidate &candidate) {
  for (Weight *weight : candidate.module().weights()) {
    Weight::Definition definition = weight->definition();
    if (definition.storage == Weight::Storage::Absent ||
        definition.storage == Weight::Storage::Map || !candidate.take())
      continue;
    definition.data = Tensor(definition.data.dtype(), definition.data.shape(), {}, nullptr);
    definition.storage = Weight::Storage::Absent;
    definition.compression.reset();
    weight->setDefinition(std::move(definition));
  }
}

/// For a command that has to run the model.
static void zeroData(Candidate &candidate) {
  Module &module = candidate.module();
  for (Weight *weight : module.weights())
    if (auto data = llvm::expectedToOptional(weight->data());
        data && !isZero(*data) && candidate.take())
      weight->setData(zerosLike(*data));
  for (Constant *constant : module.constants().vec())
    if (const Tensor *data = constant->literal().asTensor();
        data && !isZero(*data) && candidate.take())
      constant->replaceAllUsesWith(module.constant(Literal::tensor(zerosLike(*data))));
}

static void dropNotes(Candidate &candidate) {
  Module &module = candidate.module();
  ModelInfo &info = module.editInfo();
  if ((info.docString || info.domain || !info.extra.empty()) && candidate.take()) {
    info.docString = info.domain = std::nullopt;
    info.extra.clear();
  }
  for (Graph &graph : module.graphs())
    if (graph.notes() && candidate.take())
      graph.setNotes(nullptr);
  for (CNode *node : candidate.nodes()) {
    if (node->scope() && candidate.take())
      node->setScope(std::nullopt);
    if (node->notes() && candidate.take())
      node->setNotes(nullptr);
  }
}

static void dropAttributes(Candidate &candidate) {
  Module &module = candidate.module();
  auto thinOut = [&](AttributeList attributes) {
    std::vector<Attribute> kept = attributes.entries().vec();
    size_t numDropped = std::erase_if(kept, [&](const Attribute &) { return candidate.take(); });
    return numDropped == 0 ? attributes : module.attributes(kept);
  };
  for (Graph &graph : module.graphs())
    if (AttributeList kept = thinOut(graph.attributes());
        kept.record() != graph.attributes().record())
      graph.setAttributes(kept);
  for (Primitive *primitive : module.primitives().vec()) {
    Primitive::Definition definition = primitive->definition();
    if (primitive->builtin() == Builtin::None)
      definition.attributes = thinOut(definition.attributes);
    bool dropsName = definition.instanceName && candidate.take();
    if (dropsName)
      definition.instanceName.reset();
    if (dropsName || definition.attributes.record() != primitive->attributes().record())
      primitive->replaceAllUsesWith(module.createPrimitive(definition));
  }
}

ArrayRef<Step> strippingSteps() {
  static constexpr Step steps[] = {
      {"drop the weights' data", dropWeightData},
      {"set data to zero", zeroData},
      {"drop scopes and hints", dropNotes},
      {"drop attributes", dropAttributes},
  };
  return steps;
}

/// All or nothing, since the new names are unique only among themselves.
static void rename(Candidate &candidate) {
  if (!candidate.take())
    return;
  Module &module = candidate.module();
  size_t numGraphs = 0;
  for (Graph &graph : module.graphs()) {
    graph.setExactName(graph.isMain() ? "main" : module.save("g" + Twine(++numGraphs)));
    for (Parameter *parameter : graph.parameters())
      parameter->setExactName(module.save(graph.name() + ":p" + Twine(parameter->index())));
    size_t numNodes = 0;
    for (CNode &node : graph.nodes())
      node.setExactName(module.save(graph.name() + ":" + Twine(numNodes++)));
  }
  // Types refer to a weight by its key, so that stays.
  for (Weight *weight : module.weights())
    weight->setExactName(module.save("main:" + weight->key()));
  for (Constant *constant : module.constants())
    constant->setName("c");
  for (Primitive *primitive : module.primitives())
    primitive->setName(primitive->opName());
}

Step renamingStep() { return {"shorten names", rename}; }

} // namespace anf::reduction
