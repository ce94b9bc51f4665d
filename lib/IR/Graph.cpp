#include "anf/IR/Module.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

Graph::Graph(Module &module, uint32_t graphId)
    : Value(Kind::Graph, module, nullptr), GraphId(graphId) {
  Output.Holder = this;
}

bool Graph::isMain() const { return this == &module().main(); }

void Graph::reserveParameters(size_t count) {
  if (count <= ParameterCapacity)
    return;
  ParameterCapacity = static_cast<uint32_t>(std::max<size_t>(4, 2 * count));
  auto *grown = static_cast<Parameter **>(module().allocate(ParameterCapacity * sizeof(void *)));
  std::copy_n(Parameters, NumParameters, grown);
  Parameters = grown;
}

Parameter *Graph::addParameter(const Type &type, StringRef nameHint) {
  reserveParameters(NumParameters + 1);
  auto *parameter = new (module().allocate(sizeof(Parameter))) Parameter(module(), *this);
  parameter->Index = NumParameters;
  Parameters[NumParameters++] = parameter;
  if (type.isKnown())
    parameter->setType(type);
  if (!nameHint.empty())
    parameter->setName(nameHint);
  module().noteSignature(*this);
  return parameter;
}

void Graph::setParameters(ArrayRef<Parameter *> parameters) {
  SmallVector<Parameter *> kept(parameters.begin(), parameters.end());
  for (Parameter *parameter : this->parameters())
    parameter->Erased = true;
  NumParameters = 0;
  for (Parameter *parameter : kept) {
    assert(parameter->graph() == this && parameter->Erased && "not a parameter, or given twice");
    parameter->Erased = false;
    parameter->Index = NumParameters;
    Parameters[NumParameters++] = parameter;
  }
  module().noteSignature(*this);
}

void Graph::checkPosition(const CNode *before) const {
  checkNotErased();
  if (!before)
    return;
  before->checkNotErased();
  if (before->graph() != this)
    reportMisuse(*before, "it is given as a position in another graph");
}

CNode *Graph::createNode(Value *callee, ArrayRef<Value *> args, CNode *before) {
  checkPosition(before);
  CNode::checkOperands(callee, args);
  Module &owner = module();
  // The operands follow the node, so that one cache line leads to the next.
  void *memory = owner.allocate(sizeof(CNode) + (args.size() + 1) * sizeof(Use));
  auto *node = new (memory) CNode(owner, *this);
  node->linkOperands(reinterpret_cast<Use *>(node + 1), callee, args);
  Nodes.insert(before ? before->getIterator() : Nodes.end(), *node);
  ++NumNodes;
  ++owner.NumNodes;
  return node;
}

CNode *Graph::sortNodes() {
  enum class State : uint8_t { Unseen, Open, Placed };
  llvm::DenseMap<const CNode *, State> states(NumNodes);
  std::vector<CNode *> order;
  SmallVector<std::pair<CNode *, unsigned>> stack;
  for (CNode &root : Nodes) {
    if (states.try_emplace(&root, State::Open).second)
      stack.emplace_back(&root, 0);
    while (!stack.empty()) {
      auto &[node, next] = stack.back();
      if (next == node->numOperands()) {
        states[node] = State::Placed;
        order.push_back(node);
        stack.pop_back();
        continue;
      }
      auto *operand = dyn_cast_or_null<CNode>(node->operands()[next++]);
      if (!operand || operand->graph() != this)
        continue;
      auto [entry, isNew] = states.try_emplace(operand, State::Open);
      if (isNew)
        stack.emplace_back(operand, 0);
      else if (entry->second == State::Open)
        return operand;
    }
  }
  if (llvm::equal(order, llvm::make_pointer_range(Nodes)))
    return nullptr;
  ++module().Revision;
  Nodes.clear();
  for (CNode *node : order)
    Nodes.push_back(*node);
  return nullptr;
}

void Graph::setResultType(const Type &type) {
  ResultType = module().record(type);
  ++module().Revision;
}

void Graph::setResultTypeRecord(const TypeRecord *record) {
  module().Revision += std::exchange(ResultType, record) != record;
}

void Graph::setNotes(const GraphNotes *notes) {
  module().Revision += std::exchange(Notes, notes) != notes;
}

void Graph::setAttributes(AttributeList attributes) {
  Attributes = attributes;
  ++module().Revision;
}

void Graph::setAttribute(StringRef name, Literal value) {
  setAttributes(module().attributes(Attributes.with(name, std::move(value))));
}

void Graph::dropOperands() {
  Module &owner = module();
  forEachUse([&](Use &use) {
    owner.noteRelease(use);
    use.unlink();
  });
  ++owner.Revision;
}

void Graph::erase() {
  checkNotErased();
  dropOperands();
  if (isMain() || hasUses())
    reportMisuse(*this, "it is erased while it is still used");
  for (CNode &node : Nodes) {
    if (node.hasUses())
      reportMisuse(node, "its graph is erased while another captures it");
    node.Erased = true;
  }
  setParameters({});
  Nodes.clear();
  module().NumNodes -= std::exchange(NumNodes, 0);
  module().Graphs.remove(*this);
  --module().NumGraphs;
  Erased = true;
}

} // namespace anf
