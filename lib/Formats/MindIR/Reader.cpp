// Reads a model's header, and defines its names in the order of MindSpore's loader: primitives,
// graph names, then each graph in turn, which goes from the Scanner to the Assembler.
#include "anf/Formats/MindIR/Reader.h"

#include "Assembler.h"
#include "Foreign.h"
#include "Support/PageWindow.h"
#include "WeightReader.h"
#include "anf/IR/Verify.h"
#include "anf/Support/Escape.h"

namespace anf {
using namespace mindir;

namespace {

class ModelReader {
public:
  ModelReader(Module &module, SharedBuffer file)
      : TheModule(module), File(std::move(file)), Records(module), Weights(module, File),
        Bodies(module, Records, File->getBuffer()) {}
  Error read();

private:
  Error readHeader();
  Error surveyGraph(GraphMessage &graph);
  Error surveyPart(GraphPart &part, StringRef &name);
  Error readPrimitive(StringRef bytes);
  Error define(StringRef name, Value *value);
  Error damagedAt(const char *place) const { return mindir::damagedAt(File->getBuffer(), place); }

  Module &TheModule;
  SharedBuffer File;
  Interner Records;
  WeightReader Weights;
  // These two are busy on different threads, and so must not share a cache line.
  alignas(64) Assembler Bodies;
  alignas(64) NameTable Names;
  size_t NumNames = 0;
  /// The main graph comes first.
  std::vector<GraphMessage> Graphs;
  std::vector<StringRef> PrimitiveMessages;
  std::vector<WeightMessage> WeightMessages;
};

} // namespace

Error ModelReader::define(StringRef name, Value *value) {
  Mention mention(name);
  Names.define(mention);
  return Bodies.define(mention, value);
}

Error ModelReader::readHeader() {
  ModelInfo &info = TheModule.editInfo() = ModelInfo::empty();
  Graphs.emplace_back();
  FieldReader field(File->getBuffer());
  while (field.next()) {
    switch (field.tag()) {
    case bytesTag(ModelProto::kIrVersionFieldNumber):
      info.irVersion = field.bytes();
      break;
    case bytesTag(ModelProto::kProducerNameFieldNumber):
      info.producerName = field.bytes();
      break;
    case bytesTag(ModelProto::kProducerVersionFieldNumber):
      info.producerVersion = field.bytes();
      break;
    case bytesTag(ModelProto::kDomainFieldNumber):
      info.domain = field.bytes();
      break;
    case bytesTag(ModelProto::kModelVersionFieldNumber):
      info.modelVersion = field.bytes();
      break;
    case bytesTag(ModelProto::kDocStringFieldNumber):
      info.docString = field.bytes();
      break;
    case bytesTag(ModelProto::kGraphFieldNumber):
      Graphs.front().parts.push_back({field.bytes()});
      break;
    case bytesTag(ModelProto::kFunctionsFieldNumber):
      Graphs.emplace_back().parts.push_back({field.bytes()});
      break;
    case varintTag(ModelProto::kLittleEndianFieldNumber):
      info.littleEndian = field.varint() != 0;
      break;
    case bytesTag(ModelProto::kPrimitivesFieldNumber):
      PrimitiveMessages.push_back(field.bytes());
      break;
    case varintTag(ModelProto::kMindIrVersionFieldNumber):
      info.mindIRVersion = static_cast<int64_t>(field.varint());
      break;
    default:
      info.extra += field.whole();
    }
  }
  if (field.damage() && !info.irVersion && !info.producerName && Graphs.front().parts.empty())
    return makeError("this is neither MindIR nor plain text, or its start is damaged");
  // A checkpoint may end in a checksum, which is no protobuf.
  if (field.damage() && startsWith(File->getBuffer().take_back(17), "crc_num"))
    return makeError("this is a checkpoint (.ckpt), not MindIR");
  if (field.damage())
    return damagedAt(field.damage());
  if (Graphs.front().parts.empty())
    return makeError("there is no graph in the file; it may be a checkpoint (.ckpt), or cut short");
  // Whatever else seems wrong with such a file would be beside the point.
  ANF_CHECK(verifyVersion(info));
  if (llvm::errorToBool(checkExtra(info.extra, Message::Model)))
    return damagedAt(nullptr);
  TheModule.setDecoder(decoder(info));
  return Error::success();
}

/// Finds the graph's name, which any graph may use, and counts the names that it defines.
Error ModelReader::surveyPart(GraphPart &part, StringRef &name) {
  FieldReader field(part.bytes);
  for (; field.next(); ++NumNames) {
    prefetchAhead(field.whole().data());
    if (field.tag() == bytesTag(GraphProto::kNodeFieldNumber))
      continue;
    if (part.tail.empty())
      part.tail = part.bytes.drop_front(field.whole().data() - part.bytes.data());
    bool isMap = field.tag() == bytesTag(GraphProto::kMapParameterFieldNumber);
    if (field.tag() == bytesTag(GraphProto::kNameFieldNumber))
      name = field.bytes();
    if (!isMap && field.tag() != bytesTag(GraphProto::kParameterFieldNumber))
      continue;
    WeightMessages.push_back({field.bytes(), File, isMap});
    Weights.passed(field.bytes());
    if (part.weights.empty())
      part.weights = field.whole();
    else if (part.weights.end() == field.whole().begin())
      part.weights = StringRef(part.weights.begin(), part.weights.size() + field.whole().size());
  }
  return field.damage() ? damagedAt(field.damage()) : Error::success();
}

Error ModelReader::surveyGraph(GraphMessage &graph) {
  size_t earlierWeights = WeightMessages.size();
  for (GraphPart &part : graph.parts)
    ANF_CHECK(surveyPart(part, graph.name));
  if (graph.name.empty())
    return makeError("graph number " + Twine(&graph - Graphs.data() + 1) + " has no name");
  if (&graph != &Graphs.front() && WeightMessages.size() != earlierWeights)
    return makeError("graph " + quote(graph.name) + " has weights, which only the main graph may");
  return Error::success();
}

Error ModelReader::readPrimitive(StringRef bytes) {
  Primitive::Definition definition;
  StringRef name;
  FieldRun attributes, extra;
  FieldReader field(bytes);
  while (field.next()) {
    switch (field.tag()) {
    case bytesTag(PrimitiveProto::kNameFieldNumber):
      name = field.bytes();
      break;
    case bytesTag(PrimitiveProto::kOpTypeFieldNumber):
      definition.opName = field.bytes();
      break;
    case bytesTag(PrimitiveProto::kAttributeFieldNumber):
      attributes.add(field.whole());
      break;
    case bytesTag(PrimitiveProto::kInstanceNameFieldNumber):
      definition.instanceName = field.bytes();
      break;
    case varintTag(PrimitiveProto::kPrimTypeFieldNumber):
      definition.primType = static_cast<int32_t>(field.varint());
      break;
    default:
      extra.add(field.whole());
    }
  }
  definition.attributes = Records.attributes(attributes);
  definition.extra = Records.keep(extra);
  if (!Records.cause().empty())
    return makeError("primitive entry " + quote(name) + ": " + Records.cause());
  if (field.damage() || Records.sawDamage())
    return damagedAt(bytes.data());
  if (name.empty() || definition.opName.empty())
    return makeError("primitive entry " + quote(name) + " lacks a name or an op_type");
  return define(name, TheModule.createPrimitive(definition));
}

Error ModelReader::read() {
  if (const char *foreign = describeForeignFile(File->getBuffer()))
    return makeError(foreign);
  if (File->getBufferSize() > LargestMessage)
    return makeError("the file is larger than protobuf's limit of 2 GiB");
  ANF_CHECK(readHeader());
  for (GraphMessage &graph : Graphs)
    ANF_CHECK(surveyGraph(graph));
  if (WeightMessages.empty())
    ANF_CHECK(Weights.findOldSplitWeights(WeightMessages));
  NumNames += PrimitiveMessages.size() + WeightMessages.size();
  Names.reserve(NumNames);
  Bodies.reserve(NumNames);

  for (StringRef bytes : PrimitiveMessages)
    ANF_CHECK(readPrimitive(bytes));
  // A copy, or each mention of a graph would bring back the pages around its name.
  for (const GraphMessage &graph : Graphs)
    ANF_CHECK(define(TheModule.save(graph.name), TheModule.createGraph()));
  for (const WeightMessage &message : WeightMessages) {
    Expected<Weight *> weight = Weights.read(message);
    ANF_CHECK(weight ? define((*weight)->name(), *weight) : weight.takeError());
  }
  PageWindow pages(File->getBufferSize());
  pages.passed(File->getBufferSize());
  Relay<EntryBatch> relay([&](EntryBatch &batch) {
    uint64_t share = batch.entries.size() * File->getBufferSize() / NumNames;
    Bodies.assemble(batch);
    pages.passed(share);
  });
  scanGraphs(Graphs, Names, relay);
  return Weights.withOldSplitHint(Bodies.takeError());
}

Expected<std::unique_ptr<Module>> readMindIR(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  SharedBuffer file = std::move(buffer);
  auto module = std::make_unique<Module>();
  module->keepAlive(file);
  ANF_CHECK(withContext(file->getBufferIdentifier(), ModelReader(*module, file).read()));
  module->markAsRead();
  return module;
}

} // namespace anf
