// The registry of operators, which is filled when it is first asked.
#include "Table.h"

#include "llvm/ADT/StringExtras.h"

namespace anf {
namespace ops {

std::optional<Literal> Default::literal() const {
  if (!Held)
    return std::nullopt;
  switch (*Held) {
  case Kind::Bool:
    return Literal::boolean(Number != 0);
  case Kind::Integer:
    return Literal::integer(static_cast<int64_t>(Number));
  case Kind::Float:
    return Literal::real(Number);
  case Kind::String:
    return Literal::string(Text);
  case Kind::DType:
    return Literal::elementType(Element);
  case Kind::Tuple:
    return Literal::tuple({});
  default:
    return Literal::none();
  }
}

Table::Entry &Table::Entry::alsoSpelled(const char *name) {
  Info.spellings.emplace_back(name);
  Owner.addBuiltIn(name, Info);
  return *this;
}

Table::Entry &Table::Entry::traits(unsigned traits) {
  Info.traits |= traits;
  return *this;
}

Table::Entry &Table::Entry::effects(Effects effects) {
  Info.effects |= effects;
  return *this;
}

Table::Entry &Table::Entry::writes(std::initializer_list<unsigned> operands, const char *onlyIf) {
  Info.writtenOperands = operands;
  Info.writesOnlyIf = onlyIf;
  return effects(Effects::Reads | Effects::Writes);
}

Table::Entry &Table::Entry::operand(const char *name, Default value, Encoding encoding) {
  return option(name, value, encoding, 0);
}

Table::Entry &Table::Entry::option(const char *name, Default value, Encoding encoding,
                                   int64_t since) {
  assert((Info.options.empty() || Info.options.back().operandSince <= since) &&
         "an operand cannot follow an attribute");
  Info.options.push_back({name, value.literal(), since, encoding});
  return *this;
}

Table::Entry &Table::Entry::attribute(const char *name, Default value, Encoding encoding) {
  return option(name, value, encoding, OptionInfo::Never);
}

Table::Entry &Table::Entry::dataFormat(int64_t since) {
  option("data_format", "NCHW", Encoding::Format, since);
  Info.options.back().attributeName = "format";
  return *this;
}

void Table::addBuiltIn(StringRef name, const OpInfo &info) {
  [[maybe_unused]] bool isNew = Names.try_emplace(name, &info).second;
  assert(isNew && "an operator is defined twice");
}

Table::Entry Table::add(const char *name, unsigned numInputs, Kernel kernel, ShapeRule shapeRule,
                        Gradient gradient, unsigned traits) {
  OpInfo &info = Infos.emplace_back();
  info.name = name;
  info.numInputs = numInputs;
  info.kernel = kernel;
  info.shapeRule = shapeRule;
  info.gradient = gradient;
  info.traits = traits;
  addBuiltIn(name, info);
  return {*this, info};
}

void Table::addNames(StringRef names, Effects effects, unsigned traits) {
  for (StringRef name : llvm::split(names, ' ')) {
    OpInfo &info = Infos.emplace_back();
    info.name = name;
    info.effects = effects;
    info.traits = traits;
    if (info.has(ReturnsTarget))
      info.writtenOperands = {0};
    addBuiltIn(name, info);
  }
}

static Error checkDescription(const OpInfo &info) {
  auto refuse = [&](const Twine &why) { return makeError("operator '" + info.name + "' " + why); };
  int64_t since = 0;
  for (const OptionInfo &option : info.options) {
    if (option.operandSince < since)
      return refuse("lists the operand '" + option.name + "' after an attribute");
    since = option.operandSince;
    if (since != OptionInfo::Never && info.numInputs == OpInfo::AnyNumber)
      return refuse("needs a number of inputs, to place the operand '" + option.name + "'");
  }
  if (!info.writtenOperands.empty() && !info.effects.has(Effects::Writes))
    return refuse("writes operands, but its effects do not say so");
  if (!info.writesOnlyIf.empty() && !info.findOption(info.writesOnlyIf))
    return refuse("has no option '" + info.writesOnlyIf + "'");
  return Error::success();
}

Error Table::addCustom(OpInfo info) {
  if (Error error = checkDescription(info))
    return error;
  std::vector<std::string> names = {info.name};
  llvm::append_range(names, info.spellings);
  for (const std::string &name : names) {
    if (name.empty() || stripSignaturePrefix(name) != name)
      return makeError("'" + name + "' cannot be the name of an operator");
    if (find(name) || classifyBuiltin(name) != Builtin::None)
      return makeError("operator '" + name + "' is already registered");
  }
  Infos.push_back(std::move(info));
  for (const std::string &name : names)
    Names[name] = &Infos.back();
  return Error::success();
}

} // namespace ops

/// Never destroyed, which would only slow the exit.
static ops::Table &makeTable(unsigned capacity, ArrayRef<void (*)(ops::Table &)> families) {
  auto *table = new ops::Table(capacity);
  for (auto addFamily : families)
    addFamily(*table);
  return *table;
}

static ops::Table &described() {
  using namespace ops;
  static Table &table =
      makeTable(350, {addArithmeticOps, addUnaryOps, addScalarOps, addReductionOps, addReshapingOps,
                      addSlicingOps, addJoiningOps, addGatheringOps, addSearchOps, addSequenceOps,
                      addCreationOps, addUpdateOps, addLinearOps, addRecurrentOps, addImageOps,
                      addNormalizationOps});
  return table;
}

/// Apart, since most models need none of these, and since a plugin may describe one of them.
static const ops::Table &onlyNamed() {
  static const ops::Table &table = makeTable(700, {ops::addNamedOps});
  return table;
}

const OptionInfo *OpInfo::findOption(StringRef optionName) const {
  for (const OptionInfo &option : options)
    if (option.name == optionName || (!optionName.empty() && option.attributeName == optionName))
      return &option;
  return nullptr;
}

const OpInfo *findOp(StringRef opName) {
  StringRef name = stripSignaturePrefix(opName);
  if (const OpInfo *info = described().find(name))
    return info;
  return classifyBuiltin(name) == Builtin::None ? onlyNamed().find(name) : nullptr;
}

const OpInfo *findOp(const CNode &node) {
  const Primitive *primitive = node.primitive();
  if (!primitive || primitive->builtin() != Builtin::None ||
      primitive->placement() == Primitive::Placement::Python)
    return nullptr;
  return findOp(primitive->opName());
}

std::vector<const OpInfo *> allOps() {
  std::vector<const OpInfo *> result;
  for (const OpInfo &info : described().all())
    result.push_back(&info);
  for (const OpInfo &info : onlyNamed().all())
    if (!described().find(info.name))
      result.push_back(&info);
  llvm::sort(result, [](const OpInfo *a, const OpInfo *b) { return a->name < b->name; });
  return result;
}

Error registerOp(OpInfo info) { return described().addCustom(std::move(info)); }

} // namespace anf
