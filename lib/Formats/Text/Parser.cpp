// Parses the structure of a text: its header, declarations, graphs and nodes.
#include "anf/Formats/Text/Parser.h"

#include "Symbols.h"
#include "ValueParser.h"

namespace anf {
namespace text {
namespace {

/// A value, or a name that is not defined yet.
struct Operand {
  Value *value = nullptr;
  Symbol pending = {};
};

class ModelParser {
public:
  ModelParser(llvm::MemoryBufferRef source, Module &module)
      : Tokens(source), TheModule(module), Values(Tokens, module), Names(Tokens, module) {}
  Error parse();

private:
  void header();
  void constant();
  void primitive();
  void graph();
  void graphNotes();
  void weight();
  int32_t compression();
  void definition();
  void nodeNotes(CNode &node);

  Operand expression(unsigned depth, CNode *&made);
  Operand atom();
  bool atOperator() const;
  CNode *operatorCall(unsigned depth);
  SmallVector<Operand> arguments(unsigned depth);
  CNode *createNode(const Operand &callee, ArrayRef<Operand> args);

  Lexer Tokens;
  Module &TheModule;
  ValueParser Values;
  Symbols Names;
  Graph *Current = nullptr;
  /// The operators that are written by name, by all that tells them apart.
  llvm::StringMap<Primitive *> Operators;
  /// Nodes share notes that are written alike.
  llvm::StringMap<AttributeList> Lists;
};

} // namespace

void ModelParser::header() {
  ModelInfo &info = TheModule.editInfo();
  Values.fields([&](StringRef name) {
    const char *place = Tokens.place();
    for (auto [field, member] : HeaderTexts)
      if (name == field) {
        info.*member = Values.optionalText();
        return true;
      }
    if (name == "little_endian")
      info.littleEndian = Tokens.accept("none") ? std::nullopt : std::optional(Values.flag());
    else if (name == "mind_ir_version")
      info.mindIRVersion =
          Tokens.accept("none") ? std::nullopt : std::optional(Tokens.takeInteger());
    else if (name == "extra")
      info.extra = Values.extra(mindir::Message::Model);
    else if (name != "format")
      return false;
    else if (Tokens.takeInteger() != FormatVersion)
      Tokens.fail(place, "this release reads text of format " + Twine(FormatVersion));
    return true;
  });
}

void ModelParser::constant() {
  Symbol name = Names.take('$', nullptr, "a name such as $one");
  Tokens.expect("=");
  Constant *constant = TheModule.createConstant(Values.literalRecord());
  Names.define(name, constant);
  if (Tokens.accept("with"))
    Values.fields([&](StringRef field) {
      if (field == "extra")
        constant->setExtra(Values.extra(mindir::Message::Constant));
      return field == "extra";
    });
}

void ModelParser::primitive() {
  Symbol name = Names.take('#', nullptr, "a name such as #add");
  Tokens.expect("=");
  Primitive::Definition definition;
  const char *place = Tokens.place();
  definition.opName = TheModule.save(Tokens.takeKey("the name of an operator"));
  if (definition.opName.empty())
    Tokens.fail(place, "the name of an operator cannot be empty");
  definition.attributes = TheModule.attributes(
      Tokens.at("{") ? Values.attributes() : impliedAttributes(definition.opName).vec());
  if (Tokens.accept("with"))
    Values.fields([&](StringRef field) {
      if (field == "instance_name")
        definition.instanceName = Values.optionalText();
      else if (field == "prim_type")
        definition.primType = Values.smallInteger();
      else if (field == "extra")
        definition.extra = Values.extra(mindir::Message::Primitive);
      else
        return false;
      return true;
    });
  Names.define(name, TheModule.createPrimitive(definition));
}

/// Protobuf would read any other number as an unknown field, and the weight as uncompressed.
int32_t ModelParser::compression() {
  constexpr int32_t lastKind = 6;
  const char *place = Tokens.place();
  int32_t kind = Values.smallInteger();
  if (kind < 0 || kind > lastKind)
    Tokens.fail(place, "the kinds of compression are 0 to " + Twine(lastKind));
  return kind;
}

void ModelParser::weight() {
  Symbol name = Names.take('%', Current, "a name such as %w");
  if (!Current->isMain())
    Tokens.fail(name.token.data(), "only the first graph may have weights");
  Weight *weight = TheModule.createWeight(Names.savedName(name), {});
  Names.alias(name, weight);
  Weight::Definition definition;
  if (Tokens.accept("=")) {
    if (!Tokens.accept("map"))
      Tokens.fail(name.token.end(), "a weight needs a type, as in 'weight %w: f32[2] = [1, 2]'");
    definition.storage = Weight::Storage::Map;
    definition.extra = Values.extra(mindir::Message::MapWeight);
    return weight->setDefinition(std::move(definition));
  }

  Tokens.expect(":");
  DType dtype = Values.dtype();
  Shape shape = Values.shape();
  if (Tokens.accept("=")) {
    Tokens.expect("[");
    definition.data = Values.tensorData(dtype, shape, "]");
  } else {
    definition.data = Tensor::fromBytes(dtype, shape, {});
    definition.storage = Weight::Storage::Absent;
  }
  if (!TheModule.info().isLegacy())
    definition.refKey = weight->key();
  if (Tokens.accept("with"))
    Values.fields([&](StringRef field) {
      if (field == "ref_key")
        definition.refKey = Values.optionalText();
      else if (field == "compression")
        definition.compression = compression();
      else if (field == "extra")
        definition.extra = Values.extra(mindir::Message::Weight);
      else if (field != "external")
        return false;
      else if (Values.flag() && definition.storage == Weight::Storage::Inline)
        definition.storage = Weight::Storage::External;
      return true;
    });
  weight->setDefinition(std::move(definition));
}

//===--- Nodes ----------------------------------------------------------------------------===//

CNode *ModelParser::createNode(const Operand &callee, ArrayRef<Operand> args) {
  SmallVector<Value *> values;
  for (const Operand &arg : args)
    values.push_back(arg.value);
  CNode *node = Current->createNode(callee.value, values);
  for (Use &use : node->operandUses())
    if (!use.get())
      Names.defer(use.isCallee() ? callee.pending : args[use.operandNumber() - 1].pending, use);
  return node;
}

SmallVector<Operand> ModelParser::arguments(unsigned depth) {
  SmallVector<Operand> args;
  if (depth >= CallDepthLimit)
    Tokens.fail(Tokens.place(), "calls nest deeper than the limit of " + Twine(CallDepthLimit));
  Tokens.expect("(");
  Tokens.list(")", [&] {
    CNode *made = nullptr;
    args.push_back(expression(depth + 1, made));
  });
  return args;
}

bool ModelParser::atOperator() const {
  if (Tokens.at("python") || Tokens.at("embedded"))
    return true;
  Token::Kind kind = Tokens.peek().kind;
  return (kind == Token::Word || kind == Token::String) && Tokens.isBeforeParenthesis() &&
         !Values.atTensor() && !Values.atEncoding();
}

CNode *ModelParser::operatorCall(unsigned depth) {
  auto placement = Tokens.accept("python")     ? Primitive::Placement::Python
                   : Tokens.accept("embedded") ? Primitive::Placement::Node
                                               : impliedPlacement(TheModule.info());
  const char *place = Tokens.place();
  std::string opName = Tokens.takeKey("the name of an operator");
  if (!mindir::canSpellOperator(opName, placement))
    Tokens.fail(place, "MindIR cannot hold an operator of this name here");
  SmallVector<Operand> args = arguments(depth);
  std::vector<Attribute> attributes =
      Tokens.at("{") ? Values.attributes() : impliedAttributes(opName).vec();

  std::string key = std::to_string(opName.size()) + static_cast<char>(placement) + opName;
  for (const Attribute &attribute : attributes) {
    std::string bytes = mindir::encodeAttribute(attribute.name, attribute.value, Spelling::Typed);
    key += (Twine(bytes.size()) + "," + Twine(attribute.encoded.size()) + "," + bytes +
            attribute.encoded)
               .str();
  }
  Primitive *&shared = Operators[key];
  if (!shared)
    shared = TheModule.createPrimitive({.opName = TheModule.save(opName),
                                        .attributes = TheModule.attributes(attributes),
                                        .placement = placement});
  return createNode({shared}, args);
}

Operand ModelParser::atom() {
  if (Tokens.peek().kind == Token::Name) {
    Symbol name = Names.take(Tokens.peek().text.front(), Current, "a name");
    return {Names.find(name), name};
  }
  if (Values.atEncoding())
    return {TheModule.createConstant(Values.literalRecord())};
  return {TheModule.constant(Values.literal())};
}

/// Sets `made` if the expression is a call.
Operand ModelParser::expression(unsigned depth, CNode *&made) {
  Operand result = atOperator() ? Operand{made = operatorCall(depth)} : atom();
  while (Tokens.at("("))
    result = {made = createNode(result, arguments(depth))};
  if (made && Tokens.at("{"))
    Tokens.fail(Tokens.place(), "only an operator that is written by its name takes attributes");
  if (made && Tokens.accept(":"))
    made->setTypeRecord(Values.typeRecord(TypeSlot::Node));
  if (made && Tokens.accept("with"))
    nodeNotes(*made);
  return result;
}

void ModelParser::nodeNotes(CNode &node) {
  NodeNotes notes;
  bool hasNotes = false;
  Values.fields([&](StringRef name) {
    if (name == "scope") {
      node.setScope(Values.optionalText());
      return true;
    }
    hasNotes = true;
    for (auto [field, member] : NodeLists)
      if (name == field) {
        const char *start = Tokens.place();
        std::vector<Attribute> attributes = Values.attributes();
        AttributeList &shared =
            Lists[Tokens.failed() ? "" : StringRef(start, Tokens.place() - start)];
        if (shared.empty())
          shared = TheModule.attributes(attributes);
        notes.*member = shared;
        return true;
      }
    if (name == "label")
      notes.label = Values.optionalText();
    else if (name == "extra")
      notes.extra = Values.extra(mindir::Message::Node);
    else
      return false;
    return true;
  });
  if (hasNotes)
    node.setNotes(TheModule.save(notes));
}

void ModelParser::definition() {
  Symbol name = Names.take('%', Current, "a node, 'weight' or 'return'");
  Tokens.expect("=");
  const char *place = Tokens.place();
  CNode *made = nullptr;
  Operand result = expression(0, made);
  if (made)
    Names.define(name, made);
  else if (result.pending.token.empty())
    Names.alias(name, result.value);
  else
    Tokens.fail(place, "expected a call or a literal; a value cannot have a second name");
}

//===--- Graphs ---------------------------------------------------------------------------===//

void ModelParser::graphNotes() {
  GraphNotes notes;
  Values.fields([&](StringRef name) {
    for (auto [field, member] : GraphTexts)
      if (name == field) {
        notes.*member = Values.optionalText();
        return true;
      }
    if (name == "extra")
      notes.extra = Values.extra(mindir::Message::Graph);
    return name == "extra";
  });
  Current->setNotes(TheModule.save(notes));
}

void ModelParser::graph() {
  Current = TheModule.createGraph();
  Names.define(Names.take('@', nullptr, "a name such as @main"), Current);
  Tokens.expect("(");
  Tokens.list(")", [&] {
    Parameter *parameter = Current->addParameter();
    Names.define(Names.take('%', Current, "a parameter such as %x"), parameter);
    if (Tokens.accept(":"))
      parameter->setTypeRecord(Values.typeRecord(TypeSlot::Interface));
  });
  if (Tokens.accept("->"))
    Current->setResultTypeRecord(Values.typeRecord(TypeSlot::Interface));
  if (Tokens.accept("attributes"))
    Current->setAttributes(TheModule.attributes(Values.attributes()));
  if (Tokens.accept("with"))
    graphNotes();

  Tokens.expect("{");
  while (!Tokens.failed() && !Tokens.accept("return")) {
    if (Tokens.accept("weight"))
      weight();
    else
      definition();
    Tokens.accept(";");
  }
  CNode *made = nullptr;
  Operand output = expression(0, made);
  if (output.value)
    Current->setOutput(output.value);
  else
    Names.defer(output.pending, Current->outputUse());
  Tokens.accept(";");
  Tokens.expect("}");
}

Error ModelParser::parse() {
  TheModule.editInfo() = impliedHeader();
  if (Tokens.accept("model"))
    header();
  while (!Tokens.atEnd()) {
    if (Tokens.accept("graph"))
      graph();
    else if (Tokens.accept("const"))
      constant();
    else if (Tokens.accept("primitive"))
      primitive();
    else if (!Tokens.accept(";"))
      Tokens.expected("'graph', 'const' or 'primitive'");
  }
  if (TheModule.numGraphs() == 0)
    Tokens.expected("a graph");
  if (!Tokens.failed())
    Names.resolve();
  return Tokens.takeError();
}

} // namespace text

Expected<std::unique_ptr<Module>> parseText(llvm::MemoryBufferRef text) {
  auto module = std::make_unique<Module>();
  ANF_CHECK(text::ModelParser(text, *module).parse());
  module->markAsRead();
  return module;
}

} // namespace anf
