// Prints the structure of a module: its header, declarations, graphs and nodes.
#include "anf/Formats/Text/Printer.h"

#include "ValuePrinter.h"
#include "anf/IR/Layout.h"

namespace anf {
namespace text {
namespace {

/// Prints `opening {name = ..., ...}`, or nothing if no field is added.
class FieldList {
public:
  FieldList(raw_ostream &out, StringRef opening) : Out(out), Opening(opening) {}
  FieldList(const FieldList &) = delete;
  ~FieldList() { Out << (Any ? "}" : ""); }

  bool any() const { return Any; }
  raw_ostream &add(StringRef name) {
    if (std::exchange(Any, true))
      Out << ", ";
    else
      Out << Opening << " {";
    return Out << name << " = ";
  }
  void text(StringRef name, std::optional<StringRef> text,
            std::optional<StringRef> implied = std::nullopt) {
    if (text && text != implied)
      printQuoted(add(name), *text);
    else if (text != implied)
      add(name) << "none";
  }
  void integer(StringRef name, std::optional<int64_t> value,
               std::optional<int64_t> implied = std::nullopt) {
    if (value != implied)
      add(name) << (value ? std::to_string(*value) : "none");
  }
  void extra(StringRef bytes) {
    if (!bytes.empty())
      printBytes(add("extra"), bytes);
  }

private:
  raw_ostream &Out;
  StringRef Opening;
  bool Any = false;
};

class ModelPrinter {
public:
  ModelPrinter(const Module &module, raw_ostream &out, const PrintOptions &options)
      : TheModule(module), Out(out), Options(options), Values(out, options.brief),
        Style(mindir::defaultSpelling(module.info())), Names(module), Functions(module, Names),
        Declared(module) {}
  void print();

private:
  void startSection();
  void header();
  void declarations();
  void graph(Graph &graph);
  void weight(const Weight &weight);
  void node(CNode &node);
  void operand(const Value *value, const Graph &scope);
  void operatorName(const Primitive &primitive);
  void operatorAttributes(const Primitive &primitive);
  void type(StringRef lead, Value *value, const TypeRecord *record, TypeSlot slot);
  /// Much is shared between nodes, and costs far more to format than to copy.
  void cached(const void *key, unsigned variant,
              function_ref<void(ValuePrinter &, raw_ostream &)> print);

  const Module &TheModule;
  raw_ostream &Out;
  const PrintOptions &Options;
  ValuePrinter Values;
  Spelling Style;
  UniqueNames Names;
  FunctionTypes Functions;
  /// The constants and primitives that have a line of their own.
  ValueMap<bool> Declared;
  bool AnySection = false;
  llvm::DenseMap<std::pair<const void *, unsigned>, std::string> Texts;
};

} // namespace

void ModelPrinter::cached(const void *key, unsigned variant,
                          function_ref<void(ValuePrinter &, raw_ostream &)> print) {
  auto [entry, isNew] = Texts.try_emplace({key, variant});
  if (isNew) {
    llvm::raw_string_ostream stream(entry->second);
    ValuePrinter values(stream, Options.brief);
    print(values, stream);
  }
  Out << entry->second;
}

void ModelPrinter::startSection() {
  if (std::exchange(AnySection, true))
    Out << '\n';
}

void ModelPrinter::header() {
  const ModelInfo &info = TheModule.info();
  const ModelInfo implied = impliedHeader();
  {
    FieldList fields(Out, "model");
    for (auto [name, member] : HeaderTexts)
      fields.text(name, info.*member, implied.*member);
    if (info.littleEndian != implied.littleEndian)
      fields.add("little_endian") << (info.littleEndian ? "false" : "none");
    fields.integer("mind_ir_version", info.mindIRVersion, implied.mindIRVersion);
    fields.extra(info.extra);
    AnySection = fields.any();
  }
  if (AnySection)
    Out << '\n';
}

void ModelPrinter::operatorName(const Primitive &primitive) {
  StringRef name = primitive.opName();
  bool isKeyword = parseDType(name) || name == "python" || name == "embedded" || name == "raw" ||
                   llvm::is_contained(llvm::make_second_range(SpellingKeywords), name);
  (isKeyword ? printQuoted : printWord)(Out, name);
}

void ModelPrinter::operatorAttributes(const Primitive &primitive) {
  cached(&primitive, 0, [&](ValuePrinter &values, raw_ostream &out) {
    Spelling usual = primitive.placement() == Primitive::Placement::Table ? Spelling::Typed : Style;
    std::vector<Attribute> shown = primitive.attributes().entries().vec();
    ArrayRef<Attribute> implied = impliedAttributes(primitive.opName());
    auto same = [&](const Attribute &has, const Attribute &wanted) {
      return has.name == wanted.name && has.value == wanted.value &&
             (Options.brief || has.encoded.empty() ||
              has.encoded == mindir::encodeAttribute(has.name, has.value, usual));
    };
    if (Options.brief)
      std::erase_if(shown, [](const Attribute &attribute) {
        return attribute.name == "input_names" || attribute.name == "output_names";
      });
    if (std::equal(shown.begin(), shown.end(), implied.begin(), implied.end(), same) ||
        (Options.brief && shown.empty()))
      return;
    out << ' ';
    values.attributes(shown, usual);
  });
}

/// Roughly the length of the literal's text.
static size_t weigh(const Literal &literal, bool isBrief) {
  size_t weight = 4 + literal.text().size();
  if (const Tensor *tensor = literal.asTensor())
    weight += isBrief ? tensor->shape().size() : tensor->bytes().size();
  for (const Literal &element : literal.elements())
    weight += weigh(element, isBrief);
  return weight;
}

void ModelPrinter::declarations() {
  bool started = false;
  auto declare = [&](const Value *value, StringRef lead) {
    Declared[value] = true;
    if (!std::exchange(started, true))
      startSection();
    printName(Out << lead, Names(value));
    Out << " = ";
  };
  for (Primitive *primitive : TheModule.primitives()) {
    const Primitive::Definition &definition = primitive->definition();
    bool hasDetail = primitive->hasExactName() || !primitive->hasUses() ||
                     definition.instanceName || definition.primType || !definition.extra.empty() ||
                     impliedPlacement(TheModule.info()) != Primitive::Placement::Table;
    if (primitive->placement() != Primitive::Placement::Table ||
        ((Options.brief || !hasDetail) &&
         llvm::all_of(primitive->uses(), [](Use &use) { return use.isCallee(); })))
      continue;
    declare(primitive, "primitive #");
    operatorName(*primitive);
    operatorAttributes(*primitive);
    if (!Options.brief) {
      FieldList fields(Out, " with");
      fields.text("instance_name", definition.instanceName);
      fields.integer("prim_type", definition.primType);
      fields.extra(definition.extra);
    }
    Out << '\n';
  }

  started = false;
  for (Constant *constant : TheModule.constants()) {
    // Repeating a large value at each use would make the text quadratic.
    constexpr size_t largestRepeated = 256;
    auto mayRepeat = [&] {
      return !constant->hasUses() || constant->hasOneUse() ||
             weigh(constant->literal(), Options.brief) <= largestRepeated;
    };
    bool isCalled = llvm::any_of(constant->uses(), [](Use &use) { return use.isCallee(); });
    bool hasDetail =
        constant->hasExactName() || !constant->hasUses() || isCalled || !constant->extra().empty();
    if ((Options.brief || !hasDetail) && mayRepeat())
      continue;
    declare(constant, "const $");
    Values.value("value", constant->literal(), constant->record().encoded().bytes, Style);
    if (!Options.brief)
      FieldList(Out, " with").extra(constant->extra());
    Out << '\n';
  }
}

void ModelPrinter::operand(const Value *value, const Graph &scope) {
  const auto *constant = dyn_cast<Constant>(value);
  if (constant && !Declared[constant])
    return cached(&constant->record(), 0, [&](ValuePrinter &values, raw_ostream &) {
      values.value("value", constant->literal(), constant->record().encoded().bytes, Style);
    });
  StringRef name = Names(value);
  if (!value->graph())
    return printName(Out << (constant ? '$' : isa<Graph>(value) ? '@' : '#'), name);

  Out << '%';
  StringRef local = name;
  if (local.consume_front(Names(&scope)) && local.consume_front(":"))
    return printName(Out, local);
  size_t colon = name.find(':');
  bool isQualified = colon != StringRef::npos && colon > 0;
  if (isQualified)
    printName(Out, name.take_front(colon));
  printName(Out << "::", isQualified ? name.drop_front(colon + 1) : name);
}

void ModelPrinter::type(StringRef lead, Value *value, const TypeRecord *record, TypeSlot slot) {
  if (!record || (Options.brief && record->holdsFunction() && isa<CNode>(value)))
    return;
  if (std::optional<Type> corrected = Functions.correction(value, record)) {
    if (corrected->isKnown()) {
      Out << lead;
      Values.type(*corrected, {}, slot, Style);
    }
    return;
  }
  Out << lead;
  auto form = static_cast<uint8_t>(slot);
  cached(record, form, [&](ValuePrinter &values, raw_ostream &) {
    Encoded encoded = record->encoded();
    values.type(record->get(), encoded.form == form ? encoded.bytes : StringRef(), slot, Style);
  });
}

void ModelPrinter::node(CNode &node) {
  Graph &scope = *node.graph();
  Out << "  ";
  operand(&node, scope);
  Out << " = ";
  Primitive *primitive = node.primitive();
  bool isByName = primitive && (!Declared[primitive] || Options.brief);
  if (isByName && primitive->placement() == Primitive::Placement::Python)
    Out << "python ";
  else if (isByName && !Options.brief &&
           primitive->placement() != impliedPlacement(TheModule.info()))
    Out << "embedded ";
  if (isByName)
    operatorName(*primitive);
  else
    operand(node.callee(), scope);
  Out << '(';
  llvm::ListSeparator comma;
  for (Value *arg : node.args()) {
    Out << comma;
    operand(arg, scope);
  }
  Out << ')';
  if (isByName)
    operatorAttributes(*primitive);
  type(" : ", &node, node.typeRecord(), TypeSlot::Node);

  FieldList fields(Out, " with");
  if (!Options.brief)
    fields.text("scope", node.scope());
  const NodeNotes *notes = node.notes();
  if (!notes)
    return;
  for (auto [name, member] : NodeLists) {
    AttributeList list = notes->*member;
    if (list.empty() || (Options.brief && member != &NodeNotes::attributes))
      continue;
    fields.add(name);
    cached(list.record(), 0,
           [&](ValuePrinter &values, raw_ostream &) { values.attributes(list.entries(), Style); });
  }
  if (Options.brief)
    return;
  fields.text("label", notes->label);
  fields.extra(notes->extra);
}

void ModelPrinter::weight(const Weight &weight) {
  const Weight::Definition &definition = weight.definition();
  Out << "  weight ";
  operand(&weight, TheModule.main());
  if (definition.storage == Weight::Storage::Map) {
    Out << " = map ";
    if (Options.brief)
      Out << "...";
    else
      printBytes(Out, definition.extra);
    return;
  }
  Out << ": ";
  Values.tensorType(definition.data.dtype(), definition.data.shape());
  if (definition.storage != Weight::Storage::Absent) {
    Out << " = [";
    Values.tensorData(definition.data, !llvm::errorToBool(weight.data().takeError()));
    Out << ']';
  }
  if (Options.brief)
    return;
  FieldList fields(Out, " with");
  fields.text("ref_key", definition.refKey,
              TheModule.info().isLegacy() ? std::nullopt : std::optional(weight.key()));
  if (definition.storage == Weight::Storage::External)
    fields.add("external") << "true";
  fields.integer("compression", definition.compression);
  fields.extra(definition.extra);
}

void ModelPrinter::graph(Graph &graph) {
  startSection();
  printName(Out << "graph @", Names(&graph));
  Out << '(';
  llvm::ListSeparator comma;
  for (Parameter *parameter : graph.parameters()) {
    Out << comma;
    operand(parameter, graph);
    type(": ", parameter, parameter->typeRecord(), TypeSlot::Interface);
  }
  Out << ')';
  type(" -> ", graph.output(), graph.resultTypeRecord(), TypeSlot::Interface);
  std::vector<Attribute> attributes = graph.attributes().entries().vec();
  // Those of the main graph are left over from compilation.
  if (Options.brief)
    std::erase_if(attributes, [&](auto &flag) { return graph.isMain() || !flag.value.isSet(); });
  if (!attributes.empty()) {
    Out << " attributes ";
    Values.attributes(attributes, Style);
  }
  if (graph.notes() && !Options.brief) {
    FieldList fields(Out, " with");
    for (auto [name, member] : GraphTexts)
      fields.text(name, graph.notes()->*member);
    fields.extra(graph.notes()->extra);
  }
  Out << " {\n";
  for (Weight *entry : graph.isMain() ? TheModule.weights() : ArrayRef<Weight *>()) {
    weight(*entry);
    Out << '\n';
  }
  for (CNode &entry : graph.nodes()) {
    node(entry);
    Out << '\n';
  }
  Out << "  return ";
  operand(graph.output(), graph);
  Out << "\n}\n";
}

void ModelPrinter::print() {
  if (!Options.brief)
    header();
  declarations();
  for (Graph &entry : TheModule.graphs())
    if (!Options.onlyGraphs || Options.onlyGraphs(entry))
      graph(entry);
}

} // namespace text

void printText(const Module &module, raw_ostream &stream, const PrintOptions &options) {
  text::ModelPrinter(module, stream, options).print();
}

std::string toString(const Literal &literal) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  text::ValuePrinter(stream, /*brief=*/true).literal(literal);
  return result;
}

} // namespace anf
