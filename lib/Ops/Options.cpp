// Converts options between the attribute form, the operand form and the one that our code sees.
#include "anf/Ops/Options.h"

#include "OptionForms.h"

#include "anf/Ops/Elements.h"

#include "llvm/ADT/StringExtras.h"
#include <array>

namespace anf {

using Encoding = OptionInfo::Encoding;

static constexpr auto TypeIds = std::to_array<std::pair<DType, int64_t>>({
    {DType::Bool, 30},
    {DType::I8, 32},
    {DType::I16, 33},
    {DType::I32, 34},
    {DType::I64, 35},
    {DType::U8, 37},
    {DType::U16, 38},
    {DType::U32, 39},
    {DType::U64, 40},
    {DType::F16, 42},
    {DType::F32, 43},
    {DType::F64, 44},
    {DType::BF16, 45},
    {DType::C64, 51},
    {DType::C128, 52},
});

std::optional<int64_t> typeIdOf(DType dtype) {
  for (auto [candidate, id] : TypeIds)
    if (candidate == dtype)
      return id;
  return std::nullopt;
}

std::optional<DType> dtypeOfTypeId(int64_t id) {
  for (auto [dtype, candidate] : TypeIds)
    if (candidate == id)
      return dtype;
  return std::nullopt;
}

/// The values of an enumeration, each at the position that stands for it in an operand.
static ArrayRef<StringRef> enumerators(Encoding encoding) {
  static constexpr std::array<StringRef, 2> formats = {"NCHW", "NHWC"};
  static constexpr std::array<StringRef, 3> padModes = {"pad", "same", "valid"};
  static constexpr std::array<StringRef, 3> reductions = {"sum", "mean", "none"};
  if (encoding == Encoding::Format)
    return formats;
  if (encoding == Encoding::Reduction)
    return reductions;
  return padModes;
}

static StringRef attributeNameOf(const OptionInfo &option) {
  return option.attributeName.empty() ? option.name : option.attributeName;
}

StringRef formerNameOf(const OptionInfo &option) {
  return option.name == "kernel_size" ? "ksize" : option.name == "pad_mode" ? "padding" : "";
}

unsigned countDataArgs(const CNode &node) {
  unsigned count = node.numArgs();
  while (count > 0 && isMonad(node.arg(count - 1)))
    --count;
  return count;
}

std::optional<unsigned> ops::operandOf(const OpInfo &info, const OptionInfo &option,
                                       size_t numOperands) {
  if (option.operandSince == OptionInfo::Never)
    return std::nullopt;
  unsigned index = info.numInputs + static_cast<unsigned>(&option - info.options.data());
  return index < numOperands ? std::optional(index) : std::nullopt;
}

const Literal *ops::attributeOrDefault(const CNode &node, const OptionInfo &option) {
  if (const Literal *value = node.attribute(attributeNameOf(option)))
    return value;
  if (const Literal *value = node.attribute(option.name))
    return value;
  if (StringRef old = formerNameOf(option); !old.empty())
    if (const Literal *value = node.attribute(old))
      return value;
  return option.defaultValue ? &*option.defaultValue : nullptr;
}

Error ops::refuseNearMiss(const OpInfo &info, StringRef name) {
  auto letters = [](StringRef text) {
    std::string lower = text.lower();
    std::erase(lower, '_');
    return lower;
  };
  for (const OptionInfo &option : info.options)
    if (letters(option.name) == letters(name))
      return makeError(info.name + " has no option '" + name + "'; did you mean '" + option.name +
                       "'?");
  return Error::success();
}

std::optional<Shape> ops::integersIn(const Literal &value) {
  Shape result;
  for (const Literal &item : value.isSequence() ? value.elements() : ArrayRef<Literal>(value)) {
    if (std::optional<int64_t> integer = item.asInteger()) {
      result.push_back(*integer);
      continue;
    }
    const Tensor *tensor = item.asTensor();
    if (!tensor || !isInteger(tensor->dtype()) || tensor->shape().size() > 1 ||
        llvm::errorToBool(tensor->checkSize()) ||
        (value.isSequence() && tensor->numElements() != 1))
      return std::nullopt;
    llvm::append_range(result, readIntegers(*tensor));
  }
  return result;
}

Expected<Literal> ops::decodeOption(const OptionInfo &option, const Literal &value) {
  auto mustBe = [&](const Twine &what) {
    return makeError("'" + option.name + "' must be " + what);
  };
  if (value.isNone() && option.encoding <= Encoding::DType)
    return value;
  switch (option.encoding) {
  case Encoding::Plain:
    return value;
  case Encoding::Integers:
    if (std::optional<Shape> values = integersIn(value))
      return Literal::integers(*values);
    return mustBe("an integer or a sequence of integers");
  case Encoding::DType:
    if (value.kind() == Literal::Kind::DType || value.kind() == Literal::Kind::TensorDType)
      return Literal::elementType(value.dtype());
    if (std::optional<DType> dtype = dtypeOfTypeId(value.asInteger().value_or(-1)))
      return Literal::elementType(*dtype);
    return mustBe("a boolean, integer or real element type");
  case Encoding::Format:
  case Encoding::PadMode:
  case Encoding::Reduction: {
    // The channels of a volume come first as well.
    if (option.encoding == Encoding::Format && (value.text() == "NCDHW" || value.asInteger() == 14))
      return Literal::string("NCHW");
    int64_t number = 0;
    ArrayRef<StringRef> names = enumerators(option.encoding);
    for (StringRef name : names)
      if (value.asInteger() == number++ || name.equals_insensitive(value.asString().value_or("")))
        return Literal::string(name);
    return mustBe(llvm::join(names.drop_back(), ", ") + " or " + names.back());
  }
  case Encoding::Window: {
    Shape sizes = integersIn(value).value_or(Shape());
    if (sizes.size() == 1)
      return Literal::integers({sizes[0], sizes[0]});
    if (sizes.size() == 2 || sizes.size() == 4)
      return Literal::integers(ArrayRef<int64_t>(sizes).take_back(2));
    return mustBe("one, two or four integers");
  }
  }
  llvm_unreachable("unknown encoding");
}

Expected<Literal> ops::encodeOption(const OptionInfo &option, const Literal &given,
                                    const ModelInfo &dialect, bool asOperand) {
  ANF_TRY(value, ops::decodeOption(option, given));
  if (value.isNone())
    return value;
  if (option.encoding == Encoding::DType && asOperand && dialect.hasOperandOptions()) {
    if (std::optional<int64_t> id = typeIdOf(value.dtype()))
      return Literal::integer(*id);
    return makeError("'" + option.name + "' cannot be " + dtypeName(value.dtype()));
  }
  if (option.encoding != Encoding::Plain && value.asString() && asOperand) {
    ArrayRef<StringRef> names = enumerators(option.encoding);
    return Literal::integer(llvm::find(names, value.text()) - names.begin());
  }
  // MindSpore turns an attribute into an operand as it is, and the operand must be a pair.
  if (option.encoding == Encoding::Window && option.operandSince == OptionInfo::Never) {
    Shape sizes = *value.asIntegers();
    return Literal::integers({1, 1, sizes[0], sizes[1]});
  }
  return value;
}

static bool isOperandIn(const ModelInfo &dialect, const OptionInfo &option) {
  return option.operandSince <=
         std::clamp<int64_t>(dialect.mindIRVersion.value_or(0), 0, NewestMindIRVersion);
}

Error setOption(CNode &node, StringRef name, const Literal &value) {
  if (!node.primitive())
    return makeError("a call has no option '" + name + "'");
  const OpInfo *info = findOp(node);
  const OptionInfo *option = info ? info->findOption(name) : nullptr;
  if (!option) {
    if (info && !node.attribute(name))
      ANF_CHECK(ops::refuseNearMiss(*info, name));
    node.setAttribute(name, value);
    return Error::success();
  }
  std::optional<unsigned> index = ops::operandOf(*info, *option, countDataArgs(node));
  OptionInfo form = *option;
  // A window that the file padded stays so, for the release that wrote it.
  const Literal *old = node.attribute(name);
  if (!index && old && old->elements().size() == 4)
    form.operandSince = OptionInfo::Never;
  ANF_TRY(encoded, ops::encodeOption(form, value, node.module().info(), index.has_value()));
  if (index)
    node.setArg(*index, node.module().constant(encoded));
  else
    node.setAttribute(attributeNameOf(*option), encoded);
  return Error::success();
}

Expected<CNode *> buildOp(Builder &builder, StringRef opName, ArrayRef<Value *> inputs,
                          ArrayRef<Attribute> options, const Type &type,
                          ArrayRef<Value *> leading) {
  static const OpInfo unknown;
  const OpInfo *found = findOp(opName);
  const OpInfo &info = found ? *found : unknown;
  size_t numData = inputs.size();
  while (numData > 0 && isMonad(inputs[numData - 1]))
    --numData;
  if (info.numInputs != OpInfo::AnyNumber && numData != info.numInputs)
    return makeError(opName + " takes " + Twine(info.numInputs) + " inputs, not " + Twine(numData));

  const ModelInfo &dialect = builder.module().info();
  std::vector<Literal> operands;
  std::vector<Attribute> attributes;
  for (size_t index = 0; index < info.options.size(); ++index) {
    const OptionInfo &option = info.options[index];
    bool asOperand = isOperandIn(dialect, option);
    if (index < leading.size() && asOperand)
      continue;
    if (index < leading.size())
      return makeError(opName + " needs constant options in this dialect");
    std::optional<Literal> value = option.defaultValue;
    for (const Attribute &given : options)
      if (info.findOption(given.name) == &option)
        value = given.value;
    if (!value)
      return makeError(opName + " needs the option '" + option.name + "'");
    ANF_TRY(encoded, ops::encodeOption(option, *value, dialect, asOperand));
    if (asOperand)
      operands.push_back(encoded);
    else if (!encoded.isNone())
      attributes.emplace_back(attributeNameOf(option), encoded);
  }
  for (const Attribute &given : options) {
    if (info.findOption(given.name))
      continue;
    ANF_CHECK(ops::refuseNearMiss(info, given.name));
    attributes.push_back(given);
  }

  SmallVector<Value *> args(inputs.begin(), inputs.begin() + numData);
  llvm::append_range(args, leading);
  for (const Literal &operand : operands)
    args.push_back(builder.constant(operand));
  llvm::append_range(args, inputs.drop_front(numData));
  CNode *node = builder.op(opName, args, type, attributes);
  if (!type.isKnown())
    if (Expected<Type> inferred = inferType(*node); !llvm::errorToBool(inferred.takeError()))
      node->setType(*inferred);
  return node;
}

} // namespace anf
