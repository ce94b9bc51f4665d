#include "anf/IR/Module.h"

#include "NamedValues.h"
#include "RecordStore.h"
#include "Support/Arena.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/StringSaver.h"

#include <unordered_map>

namespace anf {

// The arena runs no destructors.
static_assert(std::is_trivially_destructible_v<CNode> && std::is_trivially_destructible_v<Graph> &&
              std::is_trivially_destructible_v<Primitive> &&
              std::is_trivially_destructible_v<NodeNotes>);

struct Module::Tables {
  Arena values;
  llvm::BumpPtrAllocator text;
  llvm::SpecificBumpPtrAllocator<Weight> weights;
  RecordStore records;
  std::vector<std::shared_ptr<const void>> keptAlive;

  std::unordered_map<Type, const TypeRecord *> types;
  std::unordered_map<Literal, Constant *> constants;
  /// By a hash of name and attributes. Filled on demand, since that decodes the attributes.
  std::unordered_multimap<size_t, Primitive *> primitives;
  llvm::StringMap<std::vector<Primitive *>> unhashedPrimitives;
  /// What a new weight may not have as its key. Filled when the first is added.
  llvm::StringSet<> weightKeys;
  /// What the names of new weights start with; empty until there is one.
  StringRef weightPrefix;
};

ModelInfo ModelInfo::empty() {
  ModelInfo info;
  info.irVersion = info.producerName = info.modelVersion = std::nullopt;
  info.littleEndian.reset();
  info.mindIRVersion.reset();
  return info;
}

Module::Module() : Impl(std::make_unique<Tables>()) {}
Module::~Module() = default;

void *Module::allocate(size_t size) { return Impl->values.allocate(size); }

void Module::prepareAhead(bool isOn) { Impl->values.prepareAhead(isOn); }

Graph *Module::createGraph(StringRef nameHint) {
  auto *graph = new (allocate(sizeof(Graph))) Graph(*this, NextGraphId++);
  Graphs.push_back(*graph);
  ++NumGraphs;
  if (!nameHint.empty())
    graph->setName(nameHint);
  return graph;
}

Graph *Module::findGraph(StringRef name) const {
  for (Graph &graph : Graphs)
    if (graph.name() == name)
      return &graph;
  return nullptr;
}

Weight *Module::createWeight(StringRef exactName, Weight::Definition definition) {
  auto *weight = new (Impl->weights.Allocate()) Weight(*this, main(), std::move(definition));
  weight->setExactName(exactName);
  if (!Impl->weightPrefix.empty())
    Impl->weightKeys.insert(weight->key());
  Weights.push_back(weight);
  return weight;
}

Weight *Module::addWeight(StringRef key, Tensor data) {
  // A weight is named `main:key`, as are the inputs and nodes of the main graph.
  if (Impl->weightPrefix.empty()) {
    StringRef owner = main().name().split(':').first;
    Impl->weightPrefix = save((owner.empty() ? "main" : owner) + ":");
    for (const Weight *weight : Weights)
      Impl->weightKeys.insert(weight->key());
    forEachNamedValue(*this, [&](const Value *value) {
      if (StringRef name = value->name();
          value->hasExactName() && name.consume_front(Impl->weightPrefix))
        Impl->weightKeys.insert(name);
    });
  }
  std::string unique = key.str();
  for (size_t serial = Weights.size(); Impl->weightKeys.contains(unique); ++serial)
    unique = (key + "_" + Twine(serial)).str();

  Weight::Definition definition;
  definition.data = std::move(data);
  if (!Info.isLegacy())
    definition.refKey = save(unique);
  if (!Weights.empty() && Weights.front()->definition().storage == Weight::Storage::External)
    definition.storage = Weight::Storage::External;
  return createWeight(save(Impl->weightPrefix + unique), std::move(definition));
}

Constant *Module::createConstant(const LiteralRecord &content) {
  Constants.push_back(new (allocate(sizeof(Constant))) Constant(*this, content));
  return Constants.back();
}

Constant *Module::constant(const Literal &literal) {
  Constant *&shared = Impl->constants[literal];
  if (!shared || shared->isErased())
    shared = createConstant(*record(literal));
  return shared;
}

void Module::markAsRead() {
  RevisionAsRead = Revision;
  std::erase_if(Impl->constants, [](const auto &entry) {
    return entry.first.asTensor() || entry.first.kind() == Literal::Kind::List;
  });
}

Primitive *Module::createPrimitive(const Primitive::Definition &definition) {
  Primitives.push_back(new (allocate(sizeof(Primitive))) Primitive(*this, definition));
  Impl->unhashedPrimitives[definition.opName].push_back(Primitives.back());
  return Primitives.back();
}

static size_t hashPrimitive(StringRef opName, ArrayRef<Attribute> attributes) {
  // A sum, so that the order of the attributes does not matter.
  size_t hash = llvm::hash_value(opName);
  for (const Attribute &attribute : attributes)
    hash += llvm::hash_combine(attribute.name, attribute.value.hash());
  return hash;
}

Primitive *Module::primitive(StringRef opName, ArrayRef<Attribute> attributes) {
  auto placement = Info.isLegacy() ? Primitive::Placement::Node : Primitive::Placement::Table;
  for (Primitive *fresh : std::exchange(Impl->unhashedPrimitives[opName], {}))
    if (fresh->placement() == placement)
      Impl->primitives.emplace(hashPrimitive(opName, fresh->attributes().entries()), fresh);

  Primitive *oldest = nullptr;
  auto [first, last] = Impl->primitives.equal_range(hashPrimitive(opName, attributes));
  for (Primitive *candidate : llvm::make_second_range(llvm::make_range(first, last))) {
    AttributeList has = candidate->attributes();
    bool matches = !candidate->isErased() && candidate->opName() == opName &&
                   has.entries().size() == attributes.size() &&
                   llvm::all_of(attributes, [&](const Attribute &wanted) {
                     const Literal *value = has.find(wanted.name);
                     return value && *value == wanted.value;
                   });
    if (matches && (!oldest || candidate->id() < oldest->id()))
      oldest = candidate;
  }
  if (oldest)
    return oldest;

  Primitive::Definition definition;
  definition.opName = save(opName);
  definition.attributes = this->attributes(attributes);
  definition.placement = placement;
  return createPrimitive(definition);
}

Primitive *Module::primitive(Builtin builtin) {
  if (builtin != Builtin::Partial && builtin != Builtin::Depend)
    return primitive(builtinName(builtin));
  // As MindSpore exports them, so that a model's own entry is the one found.
  static const Attribute propagates("side_effect_propagate", Literal::integer(1));
  return primitive(builtinName(builtin), propagates);
}

template <typename T>
size_t Module::eraseUnused(std::vector<T *> &values, function_ref<bool(T &)> shouldErase) {
  size_t erased = std::erase_if(values, [&](T *value) {
    value->Erased = !value->hasUses() && (!shouldErase || shouldErase(*value));
    return value->isErased();
  });
  Revision += erased;
  return erased;
}

size_t Module::eraseUnusedWeights(function_ref<bool(Weight &)> shouldErase) {
  return eraseUnused(Weights, shouldErase);
}

size_t Module::eraseUnusedConstants() { return eraseUnused<Constant>(Constants, nullptr); }
size_t Module::eraseUnusedPrimitives() { return eraseUnused<Primitive>(Primitives, nullptr); }

const TypeRecord *Module::record(const Type &type) {
  if (!type.isKnown())
    return nullptr;
  const TypeRecord *&shared = Impl->types[type];
  if (!shared)
    shared = Impl->records.fromValue(type, type.holdsFunction());
  return shared;
}

const LiteralRecord *Module::record(const Literal &literal) {
  return Impl->records.fromValue(literal);
}

AttributeList Module::attributes(ArrayRef<Attribute> attributes) {
  return AttributeList(attributes.empty() ? nullptr : Impl->records.fromValue(attributes.vec()));
}

void Module::setDecoder(const Decoder &decoder) { Impl->records.setDecoder(decoder); }

const TypeRecord *Module::encodedType(Encoded encoded, bool holdsFunction) {
  return Impl->records.fromBytes<Type>(encoded, holdsFunction);
}

const LiteralRecord *Module::encodedLiteral(Encoded encoded) {
  return Impl->records.fromBytes<Literal>(encoded);
}

AttributeList Module::encodedAttributes(Encoded encoded) {
  return AttributeList(Impl->records.fromBytes<std::vector<Attribute>>(encoded));
}

StringRef Module::save(const Twine &text) { return llvm::StringSaver(Impl->text).save(text); }

const NodeNotes *Module::save(const NodeNotes &notes) {
  return new (allocate(sizeof(NodeNotes))) NodeNotes(notes);
}

const GraphNotes *Module::save(const GraphNotes &notes) {
  return new (allocate(sizeof(GraphNotes))) GraphNotes(notes);
}

void Module::keepAlive(std::shared_ptr<const void> storage) {
  Impl->keptAlive.push_back(std::move(storage));
}

} // namespace anf

#if LLVM_ADDRESS_SANITIZER_BUILD
// LLVM's library is not instrumented, so it would use slabs that its inline allocator has poisoned.
extern "C" const char *__asan_default_options() { return "allow_user_poisoning=0"; }
#endif
