// Walks a model's graphs and nodes on the wire, and builds the IR in one pass, in the order in
// which MindSpore's loader defines names: primitives, graph names, then each graph in turn.
#include "anf/MindIR/Reader.h"

#include "Foreign.h"
#include "Interner.h"
#include "NameTable.h"
#include "WeightReader.h"
#include "anf/IR/Builder.h"
#include "anf/IR/Escape.h"
#include "anf/IR/Layout.h"

namespace anf {
using namespace mindir;

namespace {

/// The fields of a NodeProto, sorted but not yet resolved.
struct NodeFields {
  SmallVector<StringRef, 8> inputs;
  StringRef output;
  StringRef opType;
  std::optional<StringRef> scope;
  /// Each with its tag, and without.
  SmallVector<std::pair<StringRef, StringRef>, 4> attributes;
  /// Whatever NodeNotes holds.
  FieldRun rest;
};

class ModelReader {
public:
  ModelReader(Module &module, SharedBuffer file)
      : TheModule(module), File(std::move(file)), Records(module), Weights(module, File) {}
  Error read();

private:
  Error readHeader();
  Error surveyGraph(StringRef bytes, bool isMain);
  Error readPrimitive(StringRef bytes);
  Error readGraph(Graph &graph, StringRef bytes);
  Error readInterface(StringRef bytes, StringRef &name, const TypeRecord *&type);
  Error readOutputs(Graph &graph, ArrayRef<StringRef> outputs);
  Error splitNode(StringRef bytes, NodeFields &node);
  Error readNode(Graph &graph, StringRef bytes);
  Error readConstant(NodeFields &node);
  Value *resolveCallee(NodeFields &node, const FieldRun &attributes);
  Error define(StringRef name, Value *value);
  Error damagedAt(const char *position) const;

  Module &TheModule;
  SharedBuffer File;
  Interner Records;
  WeightReader Weights;
  NameTable Names;
  size_t NumNames = 0;
  /// The main graph comes first.
  std::vector<StringRef> GraphMessages;
  std::vector<StringRef> GraphNames;
  std::vector<StringRef> PrimitiveMessages;
  std::vector<WeightMessage> WeightMessages;
  /// Of the graph being read.
  std::vector<StringRef> NodeMessages;
};

} // namespace

Error ModelReader::damagedAt(const char *position) const {
  StringRef file = File->getBuffer();
  bool isInFile = position >= file.begin() && position < file.end();
  return makeError("the file is damaged or cut short: malformed protobuf" +
                   (isInFile ? " at byte " + std::to_string(position - file.begin()) : ""));
}

Error ModelReader::define(StringRef name, Value *value) {
  if (Value *earlier = Names.define(HashedName(name), value))
    return makeError(describe(*value) + ": the name is already that of " + describe(*earlier));
  return Error::success();
}

Error ModelReader::readHeader() {
  ModelInfo &info = TheModule.info() = ModelInfo::empty();
  // Protobuf merges the parts of a message that is given twice.
  FieldRun mainGraph;
  bool hasMainGraph = false;
  GraphMessages.emplace_back();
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
      mainGraph.add(field.bytes());
      hasMainGraph = true;
      break;
    case bytesTag(ModelProto::kFunctionsFieldNumber):
      GraphMessages.push_back(field.bytes());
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
  if (field.damage())
    return damagedAt(field.damage());
  if (!hasMainGraph)
    return makeError("there is no graph in the file; it may be a checkpoint (.ckpt), or cut short");
  if (llvm::errorToBool(checkExtra(info.extra, Message::Model)))
    return damagedAt(nullptr);
  GraphMessages.front() = Records.keep(mainGraph);
  return Error::success();
}

/// Finds the graph's name, which any graph may use, and counts the names that it defines.
Error ModelReader::surveyGraph(StringRef bytes, bool isMain) {
  StringRef name;
  FieldReader field(bytes);
  for (; field.next(); ++NumNames) {
    bool isMap = field.tag() == bytesTag(GraphProto::kMapParameterFieldNumber);
    if (field.tag() == bytesTag(GraphProto::kNameFieldNumber))
      name = field.bytes();
    if (!isMap && field.tag() != bytesTag(GraphProto::kParameterFieldNumber))
      continue;
    if (!isMain)
      return makeError("graph " + quote(name) + " has weights, which only the main graph may");
    WeightMessages.push_back({field.bytes(), File, isMap});
  }
  if (field.damage())
    return damagedAt(field.damage());
  if (name.empty())
    return makeError("graph number " + Twine(GraphNames.size() + 1) + " has no name");
  GraphNames.push_back(name);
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
  if (field.damage() || Records.sawDamage())
    return damagedAt(bytes.data());
  if (name.empty() || definition.opName.empty())
    return makeError("primitive entry " + quote(name) + " lacks a name or an op_type");
  return define(name, TheModule.createPrimitive(definition));
}

Error ModelReader::splitNode(StringRef bytes, NodeFields &node) {
  StringRef label, labelField;
  bool hasOutput = false;
  FieldReader field(bytes);
  while (field.next()) {
    switch (field.tag()) {
    case bytesTag(NodeProto::kInputFieldNumber):
      node.inputs.push_back(field.bytes());
      break;
    case bytesTag(NodeProto::kOutputFieldNumber):
      if (std::exchange(hasOutput, true))
        node.rest.add(field.whole());
      else
        node.output = field.bytes();
      break;
    case bytesTag(NodeProto::kNameFieldNumber):
      label = field.bytes();
      labelField = field.whole();
      break;
    case bytesTag(NodeProto::kOpTypeFieldNumber):
      node.opType = field.bytes();
      break;
    case bytesTag(NodeProto::kAttributeFieldNumber):
      node.attributes.emplace_back(field.whole(), field.bytes());
      break;
    case bytesTag(NodeProto::kDomainFieldNumber):
      node.scope = field.bytes();
      if (node.opType == ConstantOpType)
        node.rest.add(field.whole());
      break;
    default:
      node.rest.add(field.whole());
    }
  }
  if (field.damage())
    return damagedAt(field.damage());
  if (!labelField.empty() && label != node.output)
    node.rest.add(labelField);
  return Error::success();
}

Error ModelReader::readConstant(NodeFields &node) {
  StringRef value = node.attributes.empty() ? StringRef() : node.attributes.front().second;
  if (value.empty() || !node.inputs.empty())
    return makeError("constant " + quote(node.output) + " needs a value and no operands");
  const LiteralRecord *content = Records.literal(value);
  for (size_t i = 1; i < node.attributes.size(); ++i)
    node.rest.add(node.attributes[i].first);
  if (!content ||
      (!node.rest.empty() && llvm::errorToBool(checkExtra(node.rest.bytes(), Message::Constant))))
    return damagedAt(value.data());
  Constant *constant = TheModule.createConstant(*content);
  constant->setExtra(Records.keep(node.rest));
  return define(node.output, constant);
}

Value *ModelReader::resolveCallee(NodeFields &node, const FieldRun &attributes) {
  StringRef name = node.opType;
  if (!name.consume_front(ReferencePrefix))
    return Records.primitive(name, Records.attributes(attributes), Primitive::Placement::Node);
  if (!attributes.empty())
    node.rest.add(Records.keep(attributes));
  if (Value *named = Names.lookup(HashedName(name)))
    return named;
  if (canSpellOperator(name, Primitive::Placement::Python))
    return Records.primitive(name, {}, Primitive::Placement::Python);
  return nullptr;
}

Error ModelReader::readNode(Graph &graph, StringRef bytes) {
  NodeFields node;
  if (Error error = splitNode(bytes, node))
    return error;
  auto fail = [&](const Twine &cause) {
    return makeError("node " + quote(node.output) + " in " + describe(graph) + ": " + cause);
  };
  if (node.output.empty() || node.opType.empty())
    return fail("it lacks an output name or an op_type");
  if (node.opType == ConstantOpType)
    return readConstant(node);
  HashedName name(node.output);
  Names.prefetch(name);

  const TypeRecord *type = nullptr;
  FieldRun attributes;
  for (auto [whole, attribute] : node.attributes)
    if (type || !(type = Records.nodeType(attribute)))
      attributes.add(whole);

  Value *callee = resolveCallee(node, attributes);
  if (!callee)
    return fail("its callee " + quote(node.opType) + " is not defined before it");
  SmallVector<Value *, 8> args;
  for (StringRef input : node.inputs) {
    args.push_back(Names.lookup(HashedName(input)));
    if (!args.back())
      return fail("its operand " + quote(input) + " is not defined before it");
  }

  CNode *created = graph.createNode(callee, args);
  created->setTypeRecord(type);
  created->setScope(node.scope);
  created->setNotes(Records.notes(node.rest));
  if (Records.sawDamage())
    return damagedAt(bytes.data());
  if (Value *earlier = Names.define(name, created))
    return fail("the name is already that of " + describe(*earlier));
  return Error::success();
}

Error ModelReader::readInterface(StringRef bytes, StringRef &name, const TypeRecord *&type) {
  FieldRun rest;
  FieldReader field(bytes);
  while (field.next()) {
    if (field.tag() == bytesTag(ValueInfoProto::kNameFieldNumber))
      name = field.bytes();
    else
      rest.add(field.whole());
  }
  type = Records.interfaceType(rest);
  return field.damage() || Records.sawDamage() ? damagedAt(bytes.data()) : Error::success();
}

Error ModelReader::readOutputs(Graph &graph, ArrayRef<StringRef> outputs) {
  if (outputs.empty())
    return makeError(describe(graph) + " has no output");
  SmallVector<Value *, 1> values;
  const TypeRecord *type = nullptr;
  for (StringRef bytes : outputs) {
    StringRef name;
    if (Error error = readInterface(bytes, name, type))
      return error;
    values.push_back(Names.lookup(HashedName(name)));
    if (!values.back())
      return makeError(describe(graph) + ": its output " + quote(name) + " is not defined");
  }
  // MindSpore makes a tuple of several outputs.
  graph.setOutput(values.size() == 1 ? values.front() : Builder(graph).makeTuple(values));
  graph.setResultTypeRecord(values.size() == 1 ? type : graph.output()->typeRecord());
  return Error::success();
}

Error ModelReader::readGraph(Graph &graph, StringRef bytes) {
  GraphNotes notes;
  FieldRun attributes, extra;
  SmallVector<StringRef, 1> outputs;
  NodeMessages.clear();
  for (FieldReader field(bytes); field.next();) {
    switch (field.tag()) {
    case bytesTag(GraphProto::kNodeFieldNumber):
      NodeMessages.push_back(field.bytes());
      break;
    case bytesTag(GraphProto::kInputFieldNumber): {
      StringRef name;
      const TypeRecord *type = nullptr;
      if (Error error = readInterface(field.bytes(), name, type))
        return error;
      if (name.empty())
        return makeError("an input of " + describe(graph) + " has no name");
      Parameter *parameter = graph.addParameter();
      parameter->setTypeRecord(type);
      if (Error error = define(name, parameter))
        return error;
      break;
    }
    case bytesTag(GraphProto::kOutputFieldNumber):
      outputs.push_back(field.bytes());
      break;
    case bytesTag(GraphProto::kAttributeFieldNumber):
      attributes.add(field.whole());
      break;
    case bytesTag(GraphProto::kDocStringFieldNumber):
      notes.docString = field.bytes();
      break;
    case bytesTag(GraphProto::kBpropHashFieldNumber):
      notes.bpropHash = field.bytes();
      break;
    case bytesTag(GraphProto::kBpropFilepathFieldNumber):
      notes.bpropFilepath = field.bytes();
      break;
    case bytesTag(GraphProto::kNameFieldNumber):
    case bytesTag(GraphProto::kParameterFieldNumber):
    case bytesTag(GraphProto::kMapParameterFieldNumber):
      break; // Found by the survey.
    default:
      extra.add(field.whole());
    }
  }
  graph.setAttributes(Records.attributes(attributes));
  if (Records.sawDamage())
    return damagedAt(attributes.bytes().data());
  notes.extra = Records.keep(extra);
  if (notes.docString || notes.bpropHash || notes.bpropFilepath || !notes.extra.empty())
    graph.setNotes(TheModule.save(notes));

  for (StringRef node : NodeMessages)
    if (Error error = readNode(graph, node))
      return error;
  return readOutputs(graph, outputs);
}

Error ModelReader::read() {
  if (const char *foreign = describeForeignFile(File->getBuffer()))
    return makeError(foreign);
  if (File->getBufferSize() > LargestMessage)
    return makeError("the file is larger than protobuf's limit of 2 GiB");
  if (Error error = readHeader())
    return error;
  for (size_t i = 0; i < GraphMessages.size(); ++i)
    if (Error error = surveyGraph(GraphMessages[i], i == 0))
      return error;
  if (WeightMessages.empty())
    if (Error error = Weights.findOldSplitWeights(WeightMessages))
      return error;
  Names.reserve(NumNames + PrimitiveMessages.size() + WeightMessages.size());

  for (StringRef bytes : PrimitiveMessages)
    if (Error error = readPrimitive(bytes))
      return error;
  for (StringRef name : GraphNames)
    if (Error error = define(name, TheModule.createGraph()))
      return error;
  for (const WeightMessage &message : WeightMessages) {
    Expected<Weight *> weight = Weights.read(message);
    if (Error error = weight ? define((*weight)->name(), *weight) : weight.takeError())
      return error;
  }
  for (Graph &graph : TheModule.graphs())
    if (Error error = readGraph(graph, GraphMessages[graph.graphId()]))
      return error;
  return Error::success();
}

Expected<std::unique_ptr<Module>> readMindIR(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  SharedBuffer file = std::move(buffer);
  auto module = std::make_unique<Module>();
  module->keepAlive(file);
  module->setDecoder(decoder());
  if (Error error = ModelReader(*module, file).read())
    return makeError(file->getBufferIdentifier() + ": " + llvm::toString(std::move(error)));
  module->markAsRead();
  return module;
}

} // namespace anf
