// The names, scopes and hints that MindSpore's exporter gives to things.
#include "ExportBuilder.h"

namespace anf::generate {

// The values of `prim_type`.
static constexpr int32_t PlainPrimitive = 1;
static constexpr int32_t PrimitiveFunction = 2;

ExportBuilder::ExportBuilder(Module &module) : Builder(module) {
  Hints = module.save(NodeNotes{.hints = module.attributes({{"checkpoint", true}})});
  Graph &main = *module.createGraph();
  main.setExactName("1_Net_construct");
  main.setAttribute("has_shard", Literal::boolean(false));
  main.setAttribute("phase", Literal::string("export.mindir"));
  insertAtEnd(main);

  for (Builtin builtin : {Builtin::Partial, Builtin::Switch, Builtin::MakeTuple, Builtin::Depend,
                          Builtin::Load, Builtin::UpdateState}) {
    // Builder finds this entry, rather than make its own, by the name and the attributes.
    Primitive::Definition definition{
        .opName = builtinName(builtin), .instanceName = "", .primType = PlainPrimitive};
    if (builtin == Builtin::Partial || builtin == Builtin::Depend)
      definition.attributes = module.attributes({{"side_effect_propagate", 1}});
    module.createPrimitive(definition);
  }
}

Graph &ExportBuilder::createGraph(StringRef stem, const Type &result) {
  Graph &graph = *module().createGraph();
  graph.setExactName(module().save(stem + "_" + Twine(graph.graphId())));
  graph.setResultType(result);
  return graph;
}

Parameter *ExportBuilder::addParameter(Graph &graph, StringRef name, const Type &type) {
  Parameter *parameter = graph.addParameter(type);
  parameter->setExactName(module().save(graph.name() + ":" + name));
  return parameter;
}

Weight *ExportBuilder::addWeight(const Twine &key, Tensor data) {
  return module().createWeight(
      module().save(module().main().name() + ":" + key),
      {.data = std::move(data), .refKey = module().save(key), .compression = 0});
}

CNode *ExportBuilder::compute(StringRef opName, ArrayRef<Value *> args, const Type &type,
                              ArrayRef<Attribute> attributes) {
  Primitive *&primitive = Operators[opName].primitive;
  if (!primitive)
    primitive = module().createPrimitive({.opName = module().save(opName),
                                          .attributes = module().attributes(attributes),
                                          .instanceName = "",
                                          .primType = PrimitiveFunction});
  return apply(primitive, args, type);
}

void ExportBuilder::nodeCreated(CNode &node) {
  ++Serial;
  node.setExactName(
      module().save(node.graph()->name() + ":CNode_" + Twine(Serial) + ":" + Twine(Serial)));
  // A call has a bare number for a scope, and no hints.
  size_t number = Operators[node.opName()].numUses++;
  if (!node.primitive()) {
    node.setScope(module().save(Twine(number)));
    return;
  }
  node.setScope(module().save(Cell + "/" + node.opName() + "-op" + Twine(number)));
  node.setNotes(Hints);
}

void ExportBuilder::finish(Value *result) {
  module().main().setOutput(result);
  module().main().setResultType(result->type());
  module().eraseUnusedPrimitives();
  for (Primitive *primitive : module().primitives())
    primitive->setExactName(module().save(primitive->opName() + ":" + Twine(++Serial)));
  for (Constant *constant : module().constants())
    constant->setExactName(module().save("ValueNode_" + Twine(++Serial)));
}

} // namespace anf::generate
