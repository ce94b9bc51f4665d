#include "anf/IR/Module.h"

namespace anf {

Value::Value(Kind kind, Module &module, Graph *graph)
    : ValueKind(kind), Id(module.NextId++),
      Owner(graph ? static_cast<void *>(graph) : static_cast<void *>(&module)) {
  ++module.Revision;
}

void Value::setExactName(StringRef name) {
  NameData = name.data();
  NameSize = static_cast<uint32_t>(name.size());
  ExactName = true;
  ++module().Revision;
}

void Value::setName(StringRef hint) {
  assert(!isa<Weight>(this) && "a weight's name is its identity");
  setExactName(module().save(hint));
  ExactName = false;
}

void Value::nameAfter(const Value &other, size_t start, size_t length) {
  setExactName(other.name().substr(start, length));
  ExactName = false;
}

void Value::takeName(Value &other) {
  nameAfter(other);
  ExactName = other.ExactName;
  other.ExactName = false;
}

Type Value::type() const {
  switch (kind()) {
  case Kind::CNode:
  case Kind::Parameter:
    return RecordedType ? RecordedType->get() : Type();
  case Kind::Weight: {
    const auto *weight = cast<Weight>(this);
    if (weight->definition().storage == Weight::Storage::Map)
      return {};
    const Tensor &data = weight->definition().data;
    return Type::reference(data.dtype(), data.shape(), weight->key());
  }
  case Kind::Constant:
    return cast<Constant>(this)->literal().type();
  case Kind::Primitive:
  case Kind::Graph:
    return Type::function();
  }
  llvm_unreachable("unknown kind of value");
}

void Value::setType(const Type &type) {
  if (!isa<CNode, Parameter>(this))
    reportMisuse(*this, "only nodes and parameters record a type");
  RecordedType = module().record(type);
  ++module().Revision;
}

void Value::setTypeRecord(const TypeRecord *record) {
  module().Revision += std::exchange(RecordedType, record) != record;
}

void Value::copyTypeFrom(const Value &other) {
  if (isa<CNode, Parameter>(other))
    setTypeRecord(other.RecordedType);
  else
    setType(other.type());
}

size_t Value::countUses() const { return std::distance(uses().begin(), uses().end()); }

void Value::replaceAllUsesWith(Value *replacement) {
  if (!replacement)
    reportMisuse(*this, "it is replaced by null");
  replacement->checkNotErased();
  if (replacement == this)
    return;
  Module &owner = module();
  ++owner.Revision;
  while (Use *use = FirstUse) {
    use->unlink();
    use->link(replacement);
    owner.noteUse(*use);
  }
}

void Value::replaceUsesIf(Value *replacement, function_ref<bool(Use &)> shouldReplace) {
  for (Use &use : llvm::make_early_inc_range(uses()))
    if (shouldReplace(use))
      use.set(replacement);
}

} // namespace anf
