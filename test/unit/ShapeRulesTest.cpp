// Every shape rule against its kernel, on random operands of which the rule is told all or part.
#include "anf/Formats/Text/Printer.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"
#include "anf/Ops/ShapeRule.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <gtest/gtest.h>

#include <random>

using namespace anf;

namespace {

/// The sanitizers make each try a hundred times as slow.
constexpr bool IsSanitized = LLVM_ADDRESS_SANITIZER_BUILD;

/// Draws operands that are often valid together.
class OperandDice {
public:
  int64_t below(int64_t limit) { return static_cast<int64_t>(Engine() % limit); }

  std::vector<Literal> inputs(const OpInfo &info) {
    Usual = shape();
    UsualType = below(4) == 0 ? dtype() : DType::F32;
    StringRef name = info.name;
    if (name == "LSTM")
      return {tensor({3, 2, 1}), tensor({1, 2, 1}), tensor({1, 2, 1}), tensor({12, 1, 1})};
    if (name == "LSTMGrad") {
      Literal steps = tensor({3, 2, 1}), state = tensor({1, 2, 1}), weights = tensor({12, 1, 1});
      return {steps, state, state, weights, steps, state, state, steps, state, state, state};
    }
    if (name == "Conv2D")
      return {tensor({2, 2, 5, 2}), tensor({4, 2, 1 + below(2), 2})};
    if (startsWith(name, "Conv2DBackprop") || name.contains("PoolGrad")) {
      Usual = {2, 2, 1, 1};
      return std::vector<Literal>(info.numInputs, tensor(Usual));
    }
    if (name == "BatchNorm" || name == "LayerNorm") {
      std::vector<Literal> operands(info.numInputs, tensor({3}));
      operands[0] = tensor({2, 3});
      return operands;
    }
    std::vector<Literal> operands;
    bool areAlike = below(3) == 0;
    while (operands.size() < info.numInputs)
      operands.push_back(areAlike ? tensor(Usual) : anything());
    if (name.contains("Scatter")) {
      Usual.resize(2, 3);
      bool isNd = name.contains("Nd") || name.contains("Tensor");
      Literal indices = tensor(isNd ? Shape{2, 1} : Shape{2}, DType::I32);
      operands = {tensor(Usual), indices, tensor({2, Usual[1]})};
      operands.erase(operands.begin(), operands.end() - info.numInputs);
    }
    return operands;
  }

  Literal option(const OptionInfo &option) {
    using Encoding = OptionInfo::Encoding;
    const std::optional<Literal> &usual = option.defaultValue;
    if (usual && below(3) != 0)
      return *usual;
    if (option.name == "hidden_size")
      return Literal::integer(1);
    if (option.name == "scales")
      return Literal::tuple(std::vector<Literal>(1 + below(3), Literal::real(1.5)));
    if (option.name == "paddings")
      return below(2) ? integers(2) : Literal::tuple({integers(2), integers(2)});
    switch (option.encoding) {
    case Encoding::Integers:
      return below(4) == 0 ? Literal::integers(Usual)
                           : integers(below(3) ? std::ssize(Usual) : below(3));
    case Encoding::DType:
      return Literal::elementType(dtype());
    case Encoding::Format:
    case Encoding::PadMode:
    case Encoding::Reduction:
      return Literal::integer(below(3));
    case Encoding::Window:
      return Literal::integers({1 + below(2), 1 + below(2)});
    case Encoding::Plain:
      break;
    }
    if (usual && usual->asBool())
      return Literal::boolean(below(2));
    return below(3) ? Literal::integer(below(5) - 1) : anything();
  }

  /// Something true of the value, from all of it down to nothing.
  Fact blur(const Literal &value) {
    int64_t roll = below(12);
    if (roll < 4)
      return roll == 0 ? Fact() : Fact::of(value);
    Type type = value.type();
    if (value.isSequence()) {
      std::vector<Fact> elements;
      for (const Literal &element : value.elements())
        elements.push_back(blur(element));
      Fact whole = Fact::sequence(type.kind(), elements);
      return roll == 4 ? Fact::dynamicSequence(type.kind(), whole.item()) : whole;
    }
    if (!type.isTensor())
      return roll < 8 ? Fact::of(value) : type;
    std::vector<Fact> elements = Fact::of(value).elements().vec();
    if (roll < 8 && !elements.empty()) {
      elements[below(std::ssize(elements))] = Type::scalar(type.dtype());
      return Fact::vector(type.dtype(), elements);
    }
    Shape dims(type.shape().begin(), type.shape().end());
    for (int64_t &dim : dims)
      dim = below(3) == 0 ? UnknownDim : dim;
    return Fact::tensor(type.dtype(), roll == 8 ? Shape{UnknownRank} : dims);
  }

private:
  DType dtype() {
    return std::array{DType::Bool, DType::I32, DType::I64, DType::U8,
                      DType::F16,  DType::F32, DType::F64}[below(7)];
  }
  Shape shape() {
    Shape dims(below(6));
    for (int64_t &dim : dims)
      dim = below(20) == 0 ? 0 : 1 + below(3);
    return dims;
  }
  Literal tensor(const Shape &dims, std::optional<DType> dtype = std::nullopt) {
    std::vector<int64_t> values(*countElements(dims));
    for (int64_t &value : values)
      value = below(3);
    return Literal::tensor(tensorOfIntegers(dtype.value_or(UsualType), dims, values));
  }
  Literal integers(int64_t count) {
    Shape values(count);
    for (int64_t &value : values)
      value = below(5) - 1;
    return Literal::integers(values);
  }
  Literal anything() {
    switch (below(10)) {
    case 0:
      return below(2) ? Literal::integer(below(4)) : Literal::real(1.5);
    case 1:
      return integers(below(4));
    case 2:
      return Literal::tuple({tensor(Usual), tensor(Usual)});
    case 3:
      return tensor({1 + below(3)}, below(2) ? DType::I64 : UsualType);
    case 4:
      return tensor(Usual, below(2) ? DType::Bool : DType::I32);
    case 5:
      return tensor(below(2) ? shape() : Shape(), dtype());
    default:
      return tensor(Usual);
    }
  }

  std::mt19937_64 Engine;
  Shape Usual;
  DType UsualType = DType::F32;
};

bool isTrueOf(const Fact &fact, const Literal &value) {
  if (!fitsType(value.type(), fact.type()) || (fact.value() && *fact.value() != value))
    return false;
  for (size_t index = 0; index < fact.elements().size(); ++index)
    if (!isTrueOf(fact.elements()[index], value.isSequence() ? value.elements()[index]
                                                             : scalarAt(*value.asTensor(), index)))
      return false;
  return true;
}

std::string describeCase(const CNode &node, ArrayRef<Literal> values, ArrayRef<Fact> facts) {
  std::string text = node.opName().str();
  for (auto [value, fact] : llvm::zip(values, facts))
    text += "\n  " + toString(value) + (fact.value() ? "" : ", known as " + fact.type().str());
  for (const Attribute &attribute : node.primitive()->attributes())
    text += "\n  " + attribute.name + " = " + toString(attribute.value);
  return text;
}

/// Returns the number of cases that the kernel accepted.
unsigned compareWithKernel(const OpInfo &info) {
  // The elements of these operators' inputs decide the shapes of their results.
  static const llvm::StringSet<> dependsOnData = {
      "NonZero", "MaskedSelect",      "Range",        "Arange", "BincountExt", "ListDiff", "Unique",
      "Unique2", "UniqueConsecutive", "ConstantPadND"};
  constexpr unsigned wanted = IsSanitized ? 2 : 60, mostTries = IsSanitized ? 20 : 3000;
  Module module;
  Graph &main = *module.createGraph("main");
  Builder builder(main);
  Value *operand = main.addParameter();
  OperandDice dice;
  auto draw = [&] { return static_cast<uint64_t>(dice.below(INT64_MAX)); };
  unsigned accepted = 0;
  for (unsigned tries = 0; tries < mostTries && accepted < wanted; ++tries) {
    std::vector<Literal> values = dice.inputs(info);
    std::vector<Attribute> attributes;
    for (const OptionInfo &option : info.options) {
      if (option.operandSince == OptionInfo::Never)
        attributes.emplace_back(option.name, dice.option(option));
      else
        values.push_back(dice.option(option));
    }
    CNode &node =
        *builder.op(info.name, SmallVector<Value *>(values.size(), operand), {}, attributes);
    OpCall call(node, values);
    call.setRandomSource(draw);
    Expected<Literal> actual = runKernel(call);
    bool isValid = !llvm::errorToBool(actual.takeError());
    accepted += isValid;

    for (unsigned round = 0; round < (isValid ? 8U : 1U); ++round) {
      // First with the options' values and the inputs' types, which must give the exact type.
      std::vector<Fact> facts;
      for (const Literal &value : values) {
        bool isData = facts.size() < info.numInputs &&
                      !(facts.size() == 1 && StringRef(info.name).contains("setitem"));
        facts.push_back(round > 0 ? dice.blur(value) : isData ? value.type() : Fact::of(value));
      }
      Expected<Fact> inferred = inferOperator(node, facts, info);
      std::string error = toString(inferred.takeError());
      if (!isValid)
        continue;
      // Nor is much known of an option that is given as a tensor.
      auto isTensor = [](const Literal &value) { return value.asTensor() != nullptr; };
      bool mustBeExact =
          round == 0 && !dependsOnData.contains(info.name) &&
          !(info.definition && llvm::any_of(llvm::drop_begin(values, info.numInputs), isTensor));
      if (!error.empty() || !isTrueOf(*inferred, *actual) ||
          (mustBeExact && inferred->type() != actual->type())) {
        ADD_FAILURE() << describeCase(node, values, facts) << "\ngives " << actual->type().str()
                      << ", but the rule says " << (error.empty() ? inferred->type().str() : error);
        return accepted;
      }
    }
  }
  return accepted;
}

TEST(ShapeRules, AgreeWithKernels) {
  std::vector<std::string> seldomValid;
  for (const OpInfo *info : allOps()) {
    // Other tests register operators of their own.
    if (!info->kernel || startsWith(info->name, "Test"))
      continue;
    ASSERT_NE(info->shapeRule, nullptr) << info->name;
    if (compareWithKernel(*info) < 5)
      seldomValid.push_back(info->name);
  }
  // The dice rarely suit these. test_operators.py gives each a case.
  EXPECT_TRUE(IsSanitized || seldomValid.size() <= 45) << llvm::join(seldomValid, " ");
}

TEST(Facts, JoinKeepsWhatIsCommon) {
  auto joined = [](const Fact &a, const Fact &b) {
    EXPECT_EQ(a.join(b), b.join(a));
    return a.join(b).type().str();
  };
  Fact matrix = Fact::tensor(DType::F32, {2, 3});
  EXPECT_EQ(joined(matrix, Fact::tensor(DType::F32, {4, 3})), "f32[?,3]");
  EXPECT_EQ(joined(matrix, Fact::tensor(DType::F32, {2})), "f32[*]");
  EXPECT_EQ(joined(matrix, Fact::tensor(DType::I32, {2, 3})), "?");
  Fact sizes = Fact::of(Literal::integers({2, 3})).join(Fact::of(Literal::integers({2, 4})));
  EXPECT_EQ(sizes.elements()[0].asInteger(), 2);
  EXPECT_EQ(sizes.elements()[1], Fact(Type::scalar(DType::I64)));
  EXPECT_EQ(Fact::tuple({}).join(Fact::tuple({matrix})).item(), matrix);
  // A function must not be lost, or its graph would miss a call.
  EXPECT_EQ(Fact::tuple({Fact::function({6})}).join(matrix).functions().vec(),
            std::vector<Fact::FunctionId>{6});
}

TEST(Facts, StaySmall) {
  Fact fact = Fact::tensor(DType::F32, {});
  for (unsigned link = 0; link < 200; ++link) {
    fact = Fact::tuple({fact, fact});
    ASSERT_LT(fact.type().str().size(), 1'000'000U);
  }
}

} // namespace
