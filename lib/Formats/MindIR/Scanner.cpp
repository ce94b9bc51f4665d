#include "Scanner.h"

#include "Schema.h"

namespace anf::mindir {
namespace {

class Scanner {
public:
  Scanner(NameTable &names, Relay<EntryBatch> &relay)
      : Names(names), TheRelay(relay), Batch(relay.filling()) {}
  void scanGraph(const GraphMessage &graph);
  void resolveNames();

private:
  void scanInterface(Entry::Kind kind, StringRef bytes);
  void scanNode(StringRef bytes);
  Entry &begin(Entry::Kind kind, const char *place);
  void addRest(StringRef field);
  void end(const char *damage);
  Mention mention(StringRef name) const;

  NameTable &Names;
  Relay<EntryBatch> &TheRelay;
  EntryBatch &Batch;
  size_t ResolvedEntries = 0;
  size_t ResolvedOperands = 0;
};

} // namespace

Mention Scanner::mention(StringRef name) const {
  Mention mention(name);
  Names.prefetch(mention);
  return mention;
}

void Scanner::resolveNames() {
  for (; ResolvedEntries < Batch.entries.size(); ++ResolvedEntries) {
    Entry &entry = Batch.entries[ResolvedEntries];
    for (uint32_t i = 0; i < entry.numOperands; ++i)
      Names.lookUp(Batch.operands[ResolvedOperands++]);
    if (!entry.callee.name.empty())
      Names.lookUp(entry.callee);
    if (entry.kind == Entry::Kind::Output)
      Names.lookUp(entry.name);
    else if (entry.kind == Entry::Kind::Input || entry.kind == Entry::Kind::Node)
      Names.define(entry.name);
  }
}

Entry &Scanner::begin(Entry::Kind kind, const char *place) {
  return Batch.entries.emplace_back(Entry{.kind = kind, .place = place});
}

void Scanner::addRest(StringRef field) {
  Batch.rest.push_back(field);
  ++Batch.entries.back().numRest;
}

void Scanner::end(const char *damage) {
  // Names are resolved some entries late, by when their slots have arrived in the cache.
  constexpr size_t resolvedTogether = 32;
  constexpr size_t batchSize = 96 * resolvedTogether;
  if (damage) {
    Batch.entries.back().kind = Entry::Kind::Damage;
    Batch.entries.back().place = damage;
  }
  if (Batch.entries.size() % resolvedTogether == 0)
    resolveNames();
  if (Batch.entries.size() == batchSize) {
    TheRelay.handOver();
    ResolvedEntries = ResolvedOperands = 0;
  }
}

void Scanner::scanInterface(Entry::Kind kind, StringRef bytes) {
  Entry &entry = begin(kind, bytes.data());
  FieldReader field(bytes);
  while (field.next()) {
    if (field.tag() == bytesTag(ValueInfoProto::kNameFieldNumber))
      entry.name = mention(field.bytes());
    else
      addRest(field.whole());
  }
  end(field.damage());
}

void Scanner::scanNode(StringRef bytes) {
  Entry &entry = begin(Entry::Kind::Node, bytes.data());
  StringRef label, labelField, scopeField;
  bool hasOutput = false;
  FieldReader field(bytes);
  while (field.next()) {
    switch (field.tag()) {
    case bytesTag(NodeProto::kInputFieldNumber):
      Batch.operands.push_back(mention(field.bytes()));
      ++entry.numOperands;
      break;
    case bytesTag(NodeProto::kOutputFieldNumber):
      if (std::exchange(hasOutput, true))
        addRest(field.whole());
      else
        entry.name = mention(field.bytes());
      break;
    case bytesTag(NodeProto::kNameFieldNumber):
      label = field.bytes();
      labelField = field.whole();
      break;
    case bytesTag(NodeProto::kOpTypeFieldNumber):
      entry.opType = field.bytes();
      break;
    case bytesTag(NodeProto::kAttributeFieldNumber):
      Batch.attributes.emplace_back(field.whole(), field.bytes());
      ++entry.numAttributes;
      break;
    case bytesTag(NodeProto::kDomainFieldNumber):
      entry.scope = field.bytes();
      scopeField = field.whole();
      break;
    default:
      addRest(field.whole());
    }
  }
  if (StringRef callee = entry.opType; callee.consume_front(ReferencePrefix))
    entry.callee = mention(callee);
  if (!labelField.empty() && label != entry.name.name)
    addRest(labelField);
  // A constant has no place of its own for a scope.
  if (!scopeField.empty() && entry.opType == ConstantOpType)
    addRest(scopeField);
  end(field.damage());
}

/// Steps over the weights, since a look at each would make much of their data resident.
template <typename Visit>
static void forEachField(const GraphMessage &graph, StringRef GraphPart::*range, Visit visit) {
  for (const GraphPart &part : graph.parts) {
    StringRef fields = part.*range, weights = part.weights;
    size_t begin = weights.empty() ? fields.size() : weights.begin() - fields.begin();
    for (StringRef side : {fields.take_front(begin), fields.drop_front(begin + weights.size())})
      for (FieldReader field(side); field.next();)
        visit(field);
  }
}

void Scanner::scanGraph(const GraphMessage &graph) {
  forEachField(graph, &GraphPart::tail, [&](const FieldReader &field) {
    if (field.tag() == bytesTag(GraphProto::kInputFieldNumber))
      scanInterface(Entry::Kind::Input, field.bytes());
  });
  forEachField(graph, &GraphPart::bytes, [&](const FieldReader &field) {
    prefetchAhead(field.whole().data());
    if (field.tag() == bytesTag(GraphProto::kNodeFieldNumber))
      scanNode(field.bytes());
  });
  forEachField(graph, &GraphPart::tail, [&](const FieldReader &field) {
    if (field.tag() == bytesTag(GraphProto::kOutputFieldNumber))
      scanInterface(Entry::Kind::Output, field.bytes());
  });

  begin(Entry::Kind::End, graph.parts.back().tail.data());
  forEachField(graph, &GraphPart::tail, [&](const FieldReader &field) {
    switch (field.tag()) {
    case bytesTag(GraphProto::kNodeFieldNumber):
    case bytesTag(GraphProto::kInputFieldNumber):
    case bytesTag(GraphProto::kOutputFieldNumber):
    case bytesTag(GraphProto::kNameFieldNumber):
    case bytesTag(GraphProto::kParameterFieldNumber):
    case bytesTag(GraphProto::kMapParameterFieldNumber):
      break;
    default:
      addRest(field.whole());
    }
  });
  end(nullptr);
}

void scanGraphs(ArrayRef<GraphMessage> graphs, NameTable &names, Relay<EntryBatch> &relay) {
  Scanner scanner(names, relay);
  for (const GraphMessage &graph : graphs)
    scanner.scanGraph(graph);
  scanner.resolveNames();
  relay.finish();
}

} // namespace anf::mindir
