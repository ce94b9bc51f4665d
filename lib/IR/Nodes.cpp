#include "anf/IR/Module.h"
#include "anf/Support/Escape.h"

namespace anf {

StringRef Weight::key() const {
  size_t colon = name().find(':');
  return colon == StringRef::npos ? name() : name().drop_front(colon + 1);
}

Expected<Tensor> Weight::data() const {
  auto unreadable = [&](const char *cause) {
    return makeError("weight " + quote(key()) + " " + cause);
  };
  if (Defined.storage == Storage::Map)
    return unreadable("is a map, not a tensor");
  if (Defined.storage == Storage::Absent)
    return unreadable("has no data");
  if (Defined.compression.value_or(0) != 0)
    return unreadable("is compressed");
  if (module().info().littleEndian == false)
    return unreadable("is stored big-endian");
  return Defined.data.withExtra(Defined.extra);
}

void Constant::setExtra(StringRef extra) {
  Extra = extra;
  ++module().Revision;
}

void Weight::setData(Tensor data) {
  Definition definition = Defined;
  definition.data = std::move(data);
  if (definition.storage != Storage::External)
    definition.storage = Storage::Inline;
  if (definition.compression)
    definition.compression = 0;
  setDefinition(std::move(definition));
}

void Weight::setDefinition(Definition definition) {
  Defined = std::move(definition);
  ++module().Revision;
}

void CNode::reportMissingArg(unsigned index) const {
  checkNotErased();
  reportMisuse(*this, "it has " + Twine(numArgs()) + " arguments, so there is no argument " +
                          Twine(index));
}

/// A reader leaves an operand null until it has met its definition.
void CNode::checkOperands(Value *callee, ArrayRef<Value *> args) {
  if (callee)
    callee->checkNotErased();
  for (Value *arg : args)
    if (arg)
      arg->checkNotErased();
}

void CNode::linkOperands(Use *storage, Value *callee, ArrayRef<Value *> args) {
  Operands = storage;
  NumOperands = static_cast<uint32_t>(args.size() + 1);
  Module &owner = module();
  for (unsigned i = 0; i < NumOperands; ++i) {
    Use *use = new (storage + i) Use;
    use->Holder = this;
    use->link(i == 0 ? callee : args[i - 1]);
    owner.noteUse(*use);
  }
}

void CNode::setOperands(Value *callee, ArrayRef<Value *> args) {
  checkNotErased();
  checkOperands(callee, args);
  dropOperands();
  size_t count = args.size() + 1;
  void *storage = count <= NumOperands ? Operands : module().allocate(count * sizeof(Use));
  linkOperands(static_cast<Use *>(storage), callee, args);
}

void CNode::dropOperands() {
  Module &owner = module();
  ++owner.Revision;
  for (Use &use : operandUses()) {
    owner.noteRelease(use);
    use.unlink();
  }
}

const Literal *CNode::attribute(StringRef name) const {
  if (const Literal *own = Notes ? Notes->attributes.find(name) : nullptr)
    return own;
  return primitive() ? primitive()->attributes().find(name) : nullptr;
}

void CNode::setAttribute(StringRef name, Literal value) {
  if (!primitive())
    reportMisuse(*this, "a call has no attributes to set");
  if (Notes && Notes->attributes.find(name)) {
    NodeNotes notes = *Notes;
    notes.attributes = module().attributes(notes.attributes.without(name));
    Notes = module().save(notes);
  }
  Primitive::Definition definition = primitive()->definition();
  definition.attributes = module().attributes(definition.attributes.with(name, std::move(value)));
  setCallee(module().createPrimitive(definition));
}

void CNode::setScope(std::optional<StringRef> scope) {
  module().Revision += this->scope() != scope;
  // A null pointer means that there is no scope, so an empty one needs an address.
  ScopeData = !scope ? nullptr : scope->empty() ? "" : scope->data();
  ScopeSize = scope ? static_cast<uint32_t>(scope->size()) : 0;
}

void CNode::setNotes(const NodeNotes *notes) {
  if (std::exchange(Notes, notes) == notes)
    return;
  ++module().Revision;
  module().noteUse(Operands[0]);
}

CNode *CNode::next() const {
  checkNotErased();
  auto position = std::next(const_cast<CNode *>(this)->getIterator());
  return position == graph()->Nodes.end() ? nullptr : &*position;
}

CNode *CNode::previous() const {
  checkNotErased();
  auto position = const_cast<CNode *>(this)->getIterator();
  return position == graph()->Nodes.begin() ? nullptr : &*std::prev(position);
}

void CNode::moveTo(Graph &destination, CNode *before) {
  checkNotErased();
  destination.checkPosition(before);
  if (before == this)
    return;
  graph()->Nodes.remove(*this);
  --graph()->NumNodes;
  destination.Nodes.insert(before ? before->getIterator() : destination.Nodes.end(), *this);
  ++destination.NumNodes;
  bool changesGraph = std::exchange(Owner, &destination) != &destination;
  Module &owner = module();
  ++owner.Revision;
  if (changesGraph)
    for (Use &use : operandUses())
      owner.noteUse(use, /*hasOnlyMoved=*/true);
}

void CNode::erase() {
  checkNotErased();
  if (hasUses())
    reportMisuse(*this, "it is erased while it is still used");
  dropOperands();
  graph()->Nodes.remove(*this);
  --graph()->NumNodes;
  --module().NumNodes;
  Erased = true;
}

} // namespace anf
