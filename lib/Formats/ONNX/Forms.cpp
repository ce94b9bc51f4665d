#include "Forms.h"
#include "Ops/OptionForms.h"

#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

namespace anf::onnx {

static SmallVector<Literal> literalsAmong(ValueRange args) {
  SmallVector<Literal> literals;
  for (Value *arg : args)
    literals.push_back(spelledLiteral(arg).value_or(Literal::opaque({})));
  return literals;
}

Site::Site(const CNode &node, Wiring &wiring, Translate translate)
    : Wires(wiring), Translated(translate), Literals(literalsAmong(node.args())),
      Options(node, Literals) {}

Wire *Site::operator[](unsigned index) const {
  Wire *wire = index < node().numArgs() ? operand(index).wire : nullptr;
  require(wire, "operand " + Twine(index) + " must be a tensor or a number");
  return wire;
}

SmallVector<Wire *> Site::inputs(unsigned index) const {
  SmallVector<Wire *> wires;
  for (const Bundle &element : operand(index).elements) {
    require(element.wire, "operand " + Twine(index) + " must hold tensors");
    wires.push_back(Wires.cast(element.wire, dtype()));
  }
  require(!wires.empty(), "the length of operand " + Twine(index) + " is not known");
  return wires;
}

static Shape rankedShape(const Type &type, const Twine &whose) {
  require(ops::hasRank(type.shape()), "the rank of " + whose + " is not known");
  return ops::shapeOf(type.shape());
}

Shape Site::dims(unsigned index) const {
  return rankedShape(node().arg(index)->type(), "operand " + Twine(index));
}

Type Site::type(unsigned element) const {
  Type whole = node().type();
  Type type = whole.hasDynamicLength()            ? whole.dynamicItem()
              : element < whole.elements().size() ? whole.elements()[element]
                                                  : whole;
  require(type.isTensor() || type.isScalar(), "the type of its result is not known");
  return type;
}

Shape Site::shape(unsigned element) const { return rankedShape(type(element), "its result"); }

Bundle Site::option(StringRef name) const {
  const OpInfo &info = *Options.info();
  if (std::optional<unsigned> index =
          ops::operandOf(info, *info.findOption(name), node().numArgs()))
    return operand(*index);
  return Translated(node().module().constant(literal(name)));
}

Wire *Site::value(StringRef name) const {
  Wire *wire = option(name).wire;
  require(wire, "'" + name + "' must be a tensor or a number");
  return wire;
}

Wire *Site::vectorOf(const Bundle &bundle, DType dtype) const {
  auto flat = [&](Wire *wire) {
    require(wire, "a sequence must hold numbers");
    wire = Wires.cast(wire, dtype);
    if (wire->shape.empty())
      return Wires.unsqueeze(wire, 0);
    return ops::hasRank(wire->shape) && wire->shape.size() == 1 ? wire : Wires.reshape(wire, -1);
  };
  if (bundle.wire)
    return flat(bundle.wire);
  SmallVector<Wire *> parts;
  for (const Bundle &element : bundle.elements)
    parts.push_back(flat(element.wire));
  Wire *joined = Wires.cast(Wires.concat(parts), dtype);
  if (!ops::hasRank(joined->shape))
    joined->shape = {llvm::all_of(parts, [](Wire *part) { return part->shape == Shape{1}; })
                         ? std::ssize(parts)
                         : UnknownDim};
  return joined;
}

Wire *Site::sizes(StringRef name) const { return vectorOf(option(name), DType::I64); }

SmallVector<Wire *> Site::eachSize(StringRef name) const {
  Bundle given = option(name);
  SmallVector<Wire *> parts;
  for (const Bundle &element : given.elements)
    parts.push_back(vectorOf(element, DType::I64));
  if (!given.wire)
    return parts;
  Wire *all = sizes(name);
  require(all->shape[0] >= 0, "the length of '" + name + "' is not known");
  for (int64_t index = 0; index < all->shape[0]; ++index)
    parts.push_back(all->shape[0] == 1 ? all : Wires.slice(all, 0, index, index + 1));
  return parts;
}

void Forms::add(StringRef names, const Form &form) {
  for (StringRef name : llvm::split(names, ' '))
    ByName[name] = form;
}

const Form *Forms::find(StringRef opName) const {
  const OpInfo *info = findOp(opName);
  auto found = ByName.find(info ? StringRef(info->name) : opName);
  return found == ByName.end() ? nullptr : &found->second;
}

Forms &forms() {
  static Forms table = [] {
    Forms built;
    for (auto add : {addElementwiseForms, addMovingForms, addIndexingForms, addReducingForms,
                     addLayerForms, addWindowForms, addResizeForms})
      add(built);
    return built;
  }();
  return table;
}

bool hasForm(StringRef opName) { return forms().find(opName); }

static Setting settingOf(StringRef name, const Literal &value) {
  if (std::optional<StringRef> text = value.asString())
    return {name, *text};
  if (value.kind() == Literal::Kind::DType)
    return {name, codeOf(value.dtype())};
  if (std::optional<double> number = value.asFloat())
    return {name, *number};
  if (value.asInteger() || value.asBool())
    return {name, value.asInteger().value_or(value.isSet())};
  if (std::optional<Shape> integers = value.asIntegers())
    return {name, *integers};
  std::vector<float> numbers;
  for (const Literal &element : value.elements())
    if (std::optional<double> number = element.asFloat())
      numbers.push_back(static_cast<float>(*number));
  require(!numbers.empty() && numbers.size() == value.elements().size(),
          "ONNX has no attribute like " + quote(name));
  return {name, numbers};
}

static Bundle writeAs(const Site &s, const Target &target) {
  const OpInfo *info = s.call().info();
  if (target.domain.empty())
    s->needOpset(target.version);
  else
    s->network().domains[target.domain] = target.version;
  SmallVector<Wire *> inputs;
  for (unsigned index = 0; index < std::min(s.node().numArgs(), info ? info->numInputs : ~0U);
       ++index)
    inputs.push_back(s[index]);
  std::vector<Setting> settings;
  for (const OptionInfo &option :
       info ? ArrayRef<OptionInfo>(info->options) : ArrayRef<OptionInfo>())
    if (!s.isNone(option.name))
      settings.push_back(settingOf(option.name, s.literal(option.name)));
  SmallVector<DType> types;
  for (size_t index = 0; index < std::max<size_t>(s.node().type().elements().size(), 1); ++index)
    types.push_back(s.dtype(index));

  Step &step = s->newStep(target.type, inputs);
  step.domain = target.domain;
  step.settings = std::move(settings);
  for (DType dtype : types)
    s->addOutput(step, dtype);
  return s.node().type().isSequence() ? Bundle::of(step.outputs) : step.outputs.front();
}

Error registerOperator(StringRef opName, Target target) {
  if (opName.empty() || opName.contains(' ') || target.type.empty())
    return makeError("an operator and its form in ONNX each need a name");
  if (hasForm(opName))
    return makeError(quote(opName) + " has a form in ONNX already");
  const OpInfo *info = findOp(opName);
  forms().add(info ? StringRef(info->name) : opName,
              [target = std::move(target)](const Site &s) { return writeAs(s, target); });
  return Error::success();
}

} // namespace anf::onnx
