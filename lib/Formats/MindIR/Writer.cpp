// Writes a module field by field, in the order and the places that MindSpore's exporter uses.
// What was read and never changed goes out as the bytes that it came in.
#include "anf/Formats/MindIR/Writer.h"

#include "Schema.h"
#include "Sinks.h"
#include "anf/Formats/MindIR/Reader.h"
#include "anf/IR/Layout.h"
#include "anf/Support/MappedFile.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/StringSaver.h"

namespace anf {
using namespace mindir;

namespace {

class ModelWriter {
public:
  ModelWriter(const Module &module, const ExternalDataSink *externalData, bool omitWeightData)
      : TheModule(module), ExternalData(externalData), OmitWeightData(omitWeightData),
        Style(defaultSpelling(module.info())), Names(module), Functions(module, Names),
        Graphs(graphsInFileOrder(module)), ConstantPass(module) {}
  Error write(raw_ostream &stream);
  /// With `omitWeightData`: the large tensors that were left out too, by their constants' names.
  const llvm::StringMap<Literal> &omittedConstants() const { return OmittedConstants; }

private:
  template <typename Sink> void model(Sink &out);
  template <typename Sink> void primitive(Sink &out, const Primitive &primitive);
  template <typename Sink> void graphFields(Sink &out, Graph &graph);
  template <typename Sink> void weight(Sink &out, const Weight &weight);
  template <typename Sink> void nodeFields(Sink &out, CNode &node);
  template <typename Sink> void constantOnFirstUse(Sink &out, Value *value);
  template <typename Sink> void attributes(Sink &out, int number, AttributeList list);
  template <typename Sink> void interface(Sink &out, int number, Value *value, const TypeRecord *);

  StringRef typeBytes(Value *value, const TypeRecord *record, TypeSlot slot);
  StringRef recordedBytes(const TypeRecord &record, TypeSlot slot);
  StringRef cached(const void *key, unsigned variant, function_ref<std::string()> encode);
  bool isExternal(const Weight &weight) const {
    Weight::Storage storage = weight.definition().storage;
    return ExternalData && (storage == Weight::Storage::External ||
                            (storage == Weight::Storage::Inline && ExternalData->takesAll));
  }
  void placeExternalData();
  void writeExternalData();

  const Module &TheModule;
  const ExternalDataSink *ExternalData;
  bool OmitWeightData;
  llvm::StringMap<Literal> OmittedConstants;
  Spelling Style;
  UniqueNames Names;
  FunctionTypes Functions;
  std::vector<Graph *> Graphs;
  /// The module is walked twice. A constant is due if it has not been placed in this walk.
  uint8_t Pass = 0;
  ValueMap<uint8_t> ConstantPass;
  /// Worked out in the first walk, in the order that the second asks for them.
  std::vector<StringRef> FunctionTypeBytes;
  size_t NextFunctionType = 0;
  std::vector<const Weight *> ExternalWeights;
  llvm::DenseMap<const Weight *, int64_t> DataOffsets;
  PageTrail Pages;
  llvm::DenseMap<std::pair<const void *, unsigned>, StringRef> Encodings;
  llvm::BumpPtrAllocator EncodingStorage;
};

} // namespace

StringRef ModelWriter::cached(const void *key, unsigned variant,
                              function_ref<std::string()> encode) {
  auto [entry, isNew] = Encodings.try_emplace({key, variant});
  if (isNew)
    entry->second = llvm::StringSaver(EncodingStorage).save(encode());
  return entry->second;
}

StringRef ModelWriter::typeBytes(Value *value, const TypeRecord *record, TypeSlot slot) {
  if (!record)
    return {};
  if (!record->holdsFunction())
    return recordedBytes(*record, slot);
  if (Pass == 1) {
    std::optional<Type> corrected = Functions.correction(value, record);
    FunctionTypeBytes.push_back(
        corrected ? StringRef(encodeType(*corrected, slot, Style)).copy(EncodingStorage)
                  : recordedBytes(*record, slot));
    return FunctionTypeBytes.back();
  }
  return FunctionTypeBytes[NextFunctionType++];
}

StringRef ModelWriter::recordedBytes(const TypeRecord &record, TypeSlot slot) {
  auto form = static_cast<uint8_t>(slot);
  if (Encoded original = record.encoded(); original.form == form && !original.bytes.empty())
    return original.bytes;
  return cached(&record, form, [&] { return encodeType(record.get(), slot, Style); });
}

template <typename Sink> void ModelWriter::attributes(Sink &out, int number, AttributeList list) {
  if (list.empty())
    return;
  StringRef original = list.record()->encoded().bytes;
  if (!original.empty() && static_cast<uint8_t>(original.front()) == bytesTag(number))
    return out.raw(original);
  // MindSpore reads the table of primitives in the typed spelling alone.
  bool inTable = number == PrimitiveProto::kAttributeFieldNumber;
  Spelling spelling = inTable ? Spelling::Typed : Style;
  for (const Attribute &attribute : list) {
    auto encode = [&] { return encodeAttribute(attribute.name, attribute.value, spelling); };
    out.bytes(number,
              attribute.encoded.empty() ? cached(&attribute, inTable, encode) : attribute.encoded);
  }
}

/// Writes the attribute of a tensor with `data` in place of its own, which thus is never copied.
template <typename Sink> static void fillOutline(Sink &out, StringRef attribute, StringRef data) {
  for (FieldReader field(attribute); field.next();) {
    if (field.tag() != bytesTag(AttributeProto::kTensorsFieldNumber)) {
      out.raw(field.whole());
      continue;
    }
    out.message(AttributeProto::kTensorsFieldNumber, [&](auto &out) {
      for (FieldReader part(field.bytes()); part.next();)
        if (part.tag() == bytesTag(TensorProto::kRawDataFieldNumber))
          out.bytes(TensorProto::kRawDataFieldNumber, data);
        else
          out.raw(part.whole());
    });
  }
}

template <typename Sink> void ModelWriter::constantOnFirstUse(Sink &out, Value *value) {
  auto *constant = dyn_cast<Constant>(value);
  if (!constant || std::exchange(ConstantPass[constant], Pass) == Pass)
    return;
  StringRef content = constant->record().encoded().bytes;
  const Tensor *large =
      content.empty() || OmitWeightData ? constant->literal().asTensor() : nullptr;
  if (constexpr size_t mostBytesCopied = 1 << 16; large && large->bytes().size() <= mostBytesCopied)
    large = nullptr;
  if (large && OmitWeightData)
    OmittedConstants[Names(constant)] = constant->literal();
  if (content.empty() || large)
    content = cached(&constant->record(), 0, [&] {
      if (!large)
        return encodeAttribute("value", constant->literal(), Style);
      Tensor outline =
          Tensor(large->dtype(), large->shape(), "?", nullptr).withExtra(large->extra().str());
      return encodeAttribute(
          "value", OmitWeightData ? Literal::integer(0) : Literal::tensor(outline), Style);
    });
  out.message(GraphProto::kNodeFieldNumber, [&](auto &out) {
    ExtraFields extra(constant->extra());
    out.bytes(NodeProto::kOutputFieldNumber, Names(constant));
    if (!extra.has(NodeProto::kNameFieldNumber))
      out.bytes(NodeProto::kNameFieldNumber, Names(constant));
    extra.writeBelow(out, NodeProto::kOpTypeFieldNumber);
    out.bytes(NodeProto::kOpTypeFieldNumber, ConstantOpType);
    if (large && !OmitWeightData)
      out.message(NodeProto::kAttributeFieldNumber,
                  [&](auto &out) { fillOutline(out, content, large->bytes()); });
    else
      out.bytes(NodeProto::kAttributeFieldNumber, content);

    extra.writeRest(out);
  });
}

template <typename Sink> void ModelWriter::nodeFields(Sink &out, CNode &node) {
  static const NodeNotes noNotes;
  const NodeNotes &notes = node.notes() ? *node.notes() : noNotes;
  ExtraFields extra(notes.extra);
  for (Value *arg : node.args())
    out.bytes(NodeProto::kInputFieldNumber, Names(arg));
  StringRef name = Names(&node);
  out.bytes(NodeProto::kOutputFieldNumber, name);
  extra.writeBelow(out, NodeProto::kNameFieldNumber);
  out.bytes(NodeProto::kNameFieldNumber, notes.label.value_or(name));

  Primitive *primitive = node.primitive();
  auto placement = primitive ? primitive->placement() : Primitive::Placement::Table;
  if (placement == Primitive::Placement::Node) {
    out.bytes(NodeProto::kOpTypeFieldNumber, primitive->opName());
  } else {
    StringRef callee =
        placement == Primitive::Placement::Python ? primitive->opName() : Names(node.callee());
    out.header(NodeProto::kOpTypeFieldNumber, ReferencePrefix.size() + callee.size());
    out.raw(ReferencePrefix);
    out.raw(callee);
  }

  if (StringRef type = typeBytes(&node, node.typeRecord(), TypeSlot::Node); !type.empty())
    out.bytes(NodeProto::kAttributeFieldNumber, type);
  if (placement != Primitive::Placement::Table)
    attributes(out, NodeProto::kAttributeFieldNumber, primitive->attributes());
  attributes(out, NodeProto::kAttributeFieldNumber, notes.attributes);
  extra.writeBelow(out, NodeProto::kDomainFieldNumber);
  out.optionalBytes(NodeProto::kDomainFieldNumber, node.scope());
  attributes(out, NodeProto::kNodeAttrFieldNumber, notes.hints);
  attributes(out, NodeProto::kPrimalAttrFieldNumber, notes.primal);
  extra.writeRest(out);
}

template <typename Sink> void ModelWriter::weight(Sink &out, const Weight &weight) {
  const Weight::Definition &definition = weight.definition();
  const Tensor &data = definition.data;
  out.message(GraphProto::kParameterFieldNumber, [&](auto &out) {
    ExtraFields extra(definition.extra);
    for (int64_t dim : data.shape())
      out.integer(TensorProto::kDimsFieldNumber, dim);
    out.integer(TensorProto::kDataTypeFieldNumber, dtypeToWire(data.dtype()));
    extra.writeBelow(out, TensorProto::kNameFieldNumber);
    out.bytes(TensorProto::kNameFieldNumber, weight.name());
    extra.writeBelow(out, TensorProto::kRawDataFieldNumber);
    if (definition.storage != Weight::Storage::Absent && !isExternal(weight) && !OmitWeightData) {
      out.header(TensorProto::kRawDataFieldNumber, data.bytes().size());
      out.weightData(data.bytes());
    }
    extra.writeBelow(out, TensorProto::kExternalDataFieldNumber);
    if (isExternal(weight))
      out.message(TensorProto::kExternalDataFieldNumber, [&](auto &out) {
        using Place = TensorProto::ExternalDataProto;
        out.bytes(Place::kLocationFieldNumber, ExternalData->location);
        out.integer(Place::kOffsetFieldNumber, DataOffsets.lookup(&weight));
        out.integer(Place::kLengthFieldNumber, static_cast<int64_t>(data.bytes().size()));
      });
    out.optionalBytes(TensorProto::kRefKeyFieldNumber, definition.refKey);
    extra.writeBelow(out, TensorProto::kCompressionTypeFieldNumber);
    out.optionalInteger(TensorProto::kCompressionTypeFieldNumber, definition.compression);
    extra.writeRest(out);
  });
  if (std::is_same_v<Sink, StreamSink> && !isExternal(weight) && !OmitWeightData)
    Pages.passed(data.bytes());
}

template <typename Sink>
void ModelWriter::interface(Sink &out, int number, Value *value, const TypeRecord *record) {
  StringRef type = typeBytes(value, record, TypeSlot::Interface);
  out.message(number, [&](auto &out) {
    out.bytes(ValueInfoProto::kNameFieldNumber, Names(value));
    out.raw(type);
  });
}

template <typename Sink> void ModelWriter::graphFields(Sink &out, Graph &graph) {
  ArrayRef<Weight *> weights;
  if (graph.isMain()) {
    weights = TheModule.weights();
    for (Constant *constant : TheModule.constants())
      if (!constant->hasUses())
        constantOnFirstUse(out, constant);
  }
  for (CNode &node : graph.nodes()) {
    for (Value *arg : node.args())
      constantOnFirstUse(out, arg);
    constantOnFirstUse(out, node.callee());
    out.message(GraphProto::kNodeFieldNumber, [&](auto &out) { nodeFields(out, node); });
  }
  constantOnFirstUse(out, graph.output());

  static const GraphNotes noNotes;
  const GraphNotes &notes = graph.notes() ? *graph.notes() : noNotes;
  out.bytes(GraphProto::kNameFieldNumber, Names(&graph));
  for (Weight *entry : weights)
    if (entry->definition().storage != Weight::Storage::Map)
      weight(out, *entry);
  out.optionalBytes(GraphProto::kDocStringFieldNumber, notes.docString);
  for (Parameter *parameter : graph.parameters())
    interface(out, GraphProto::kInputFieldNumber, parameter, parameter->typeRecord());
  interface(out, GraphProto::kOutputFieldNumber, graph.output(), graph.resultTypeRecord());
  out.optionalBytes(GraphProto::kBpropHashFieldNumber, notes.bpropHash);
  attributes(out, GraphProto::kAttributeFieldNumber, graph.attributes());
  out.optionalBytes(GraphProto::kBpropFilepathFieldNumber, notes.bpropFilepath);
  for (Weight *entry : weights)
    if (entry->definition().storage == Weight::Storage::Map)
      out.message(GraphProto::kMapParameterFieldNumber, [&](auto &out) {
        out.bytes(MapTensorProto::kNameFieldNumber, entry->name());
        out.raw(entry->definition().extra);
      });
  out.raw(notes.extra);
}

template <typename Sink> void ModelWriter::primitive(Sink &out, const Primitive &primitive) {
  const Primitive::Definition &definition = primitive.definition();
  out.message(ModelProto::kPrimitivesFieldNumber, [&](auto &out) {
    out.bytes(PrimitiveProto::kNameFieldNumber, Names(&primitive));
    out.bytes(PrimitiveProto::kOpTypeFieldNumber, definition.opName);
    attributes(out, PrimitiveProto::kAttributeFieldNumber, definition.attributes);
    out.optionalBytes(PrimitiveProto::kInstanceNameFieldNumber, definition.instanceName);
    out.optionalInteger(PrimitiveProto::kPrimTypeFieldNumber, definition.primType);
    out.raw(definition.extra);
  });
}

template <typename Sink> void ModelWriter::model(Sink &out) {
  ++Pass;
  const ModelInfo &info = TheModule.info();
  ExtraFields extra(info.extra);
  out.optionalBytes(ModelProto::kIrVersionFieldNumber, info.irVersion);
  out.optionalBytes(ModelProto::kProducerNameFieldNumber, info.producerName);
  out.optionalBytes(ModelProto::kProducerVersionFieldNumber, info.producerVersion);
  out.optionalBytes(ModelProto::kDomainFieldNumber, info.domain);
  out.optionalBytes(ModelProto::kModelVersionFieldNumber, info.modelVersion);
  out.optionalBytes(ModelProto::kDocStringFieldNumber, info.docString);
  for (Graph *graph : Graphs)
    out.message(graph->isMain() ? ModelProto::kGraphFieldNumber : ModelProto::kFunctionsFieldNumber,
                [&](auto &out) { graphFields(out, *graph); });
  extra.writeBelow(out, ModelProto::kLittleEndianFieldNumber);
  out.optionalInteger(ModelProto::kLittleEndianFieldNumber, info.littleEndian);
  extra.writeBelow(out, ModelProto::kPrimitivesFieldNumber);
  for (Primitive *entry : TheModule.primitives())
    if (entry->placement() == Primitive::Placement::Table)
      primitive(out, *entry);
  out.optionalInteger(ModelProto::kMindIrVersionFieldNumber, info.mindIRVersion);
  extra.writeRest(out);
}

/// In the order of their keys, as MindSpore has them.
void ModelWriter::placeExternalData() {
  for (const Weight *weight : TheModule.weights())
    if (isExternal(*weight))
      ExternalWeights.push_back(weight);
  llvm::stable_sort(ExternalWeights, [](auto *a, auto *b) { return a->key() < b->key(); });
  uint64_t offset = DataAlignment;
  for (const Weight *weight : ExternalWeights) {
    DataOffsets[weight] = static_cast<int64_t>(offset);
    offset += llvm::alignTo(weight->definition().data.bytes().size(), DataAlignment);
  }
}

void ModelWriter::writeExternalData() {
  raw_ostream &stream = ExternalData->stream;
  stream << static_cast<char>(TheModule.info().littleEndian.value_or(true));
  stream.write_zeros(DataAlignment - 1);
  for (const Weight *weight : ExternalWeights) {
    StringRef data = weight->definition().data.bytes();
    stream << data;
    Pages.passed(data);
    stream.write_zeros(llvm::alignTo(data.size(), DataAlignment) - data.size());
  }
}

Error ModelWriter::write(raw_ostream &stream) {
  placeExternalData();
  SizeSink size;
  model(size);
  if (size.size() > LargestMessage)
    return llvm::make_error<ModelTooLarge>(
        "the model would take " + Twine(size.size()) +
        " bytes, which is past protobuf's limit of 2 GiB for one file");
  stream.reserveExtraSpace(size.size());
  StreamSink out(stream, size);
  model(out);
  if (ExternalData)
    writeExternalData();
  return Error::success();
}

Error writeMindIR(const Module &module, raw_ostream &stream, const ExternalDataSink *externalData) {
  return ModelWriter(module, externalData, /*omitWeightData=*/false).write(stream);
}

char ModelTooLarge::ID = 0;

Expected<std::unique_ptr<Module>> copyModule(const Module &module) {
  SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  ModelWriter writer(module, nullptr, /*omitWeightData=*/true);
  ANF_CHECK(writer.write(stream));
  auto copy = readMindIR(std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes), false));
  if (!copy)
    return copy;

  llvm::DenseMap<StringRef, const Weight::Definition *> originals;
  for (Weight *weight : module.weights())
    originals[weight->name()] = &weight->definition();
  for (Weight *weight : (*copy)->weights()) {
    Weight::Definition definition = weight->definition();
    definition.data = originals[weight->name()]->data;
    definition.storage = originals[weight->name()]->storage;
    weight->setDefinition(std::move(definition));
  }
  for (Constant *standIn : (*copy)->constants().vec())
    if (auto found = writer.omittedConstants().find(standIn->name());
        found != writer.omittedConstants().end()) {
      Constant *whole = (*copy)->createConstant(*(*copy)->record(found->second));
      whole->takeName(*standIn);
      whole->setExtra(standIn->extra());
      standIn->replaceAllUsesWith(whole);
    }
  if (!writer.omittedConstants().empty())
    (*copy)->eraseUnusedConstants();
  (*copy)->markAsRead();
  return copy;
}

} // namespace anf
