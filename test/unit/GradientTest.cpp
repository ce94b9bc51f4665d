// Gradients agree with finite differences.
#include "anf/Transforms/Gradient.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Formats/Text/Parser.h"
#include "anf/Generate/RandomProgram.h"
#include "anf/IR/Verify.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Gradient.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"

#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace anf {
namespace {

using Source = std::function<std::unique_ptr<Module>()>;

template <typename T> T orAbort(Expected<T> value) {
  if (!value)
    llvm::report_fatal_error(value.takeError());
  return std::move(*value);
}

Source fromText(const std::string &text) {
  return [=] { return orAbort(parseText(llvm::MemoryBufferRef(text, "test"))); };
}

void collectFloats(const Literal &value, std::vector<Tensor> &found) {
  for (const Literal &element : value.elements())
    collectFloats(element, found);
  if (!value.isSequence() && holdsFloats(value.type()))
    found.push_back(orAbort(toTensor(value)));
}

/// Compares the gradient by each input and weight with the slope in one random direction.
class GradientCheck {
public:
  GradientCheck(const Source &source, uint64_t seed)
      : Original(source()), Gradients(source()), Random(seed) {}

  Tensor noise(const Type &type, double low, double high) {
    std::vector<double> values(*countElements(type.shape()));
    for (double &value : values)
      value = low + (high - low) * std::ldexp(static_cast<double>(Random() >> 11), -53);
    return tensorOfDoubles(type.dtype(), type.shape(), values);
  }

  /// Off the round numbers at which branches change.
  std::vector<Literal> roughInputs() {
    std::vector<Literal> inputs = orAbort(randomInputs(*Original, Random()));
    for (Literal &input : inputs)
      if (input.asTensor() && isFloat(input.dtype()))
        input = Literal::tensor(moved(*input.asTensor(), noise(input.type(), -1, 1), 0.12));
    return inputs;
  }

  const Module &original() const { return *Original; }

  Error differentiateCopy(bool recomputesLoops = true, uint64_t liftingBudget = 0) {
    return applyTo(*Gradients,
                   {variablesOf(*Gradients), true, true, recomputesLoops, liftingBudget});
  }

  /// Makes the gradients the function to check.
  Error raiseOrder() {
    if (Error error = applyTo(*Original, {variablesOf(*Original)}))
      return error;
    return applyTo(*Gradients, {variablesOf(*Gradients)});
  }

  /// Returns the number of variables with a slope other than zero that it could measure.
  unsigned compare(const std::vector<Literal> &inputs, ArrayRef<double> steps, double tolerance) {
    RunResult expected = orAbort(run(*Original, inputs));
    std::vector<Tensor> outputs, sensitivities;
    collectFloats(expected.value, outputs);
    std::vector<Literal> extended = inputs;
    for (const Tensor &output : outputs) {
      sensitivities.push_back(noise(Literal::tensor(output).type(), -1, 1));
      extended.push_back(Literal::tensor(sensitivities.back()));
    }
    Expected<RunResult> actual = run(*Gradients, extended);
    if (!actual) {
      ADD_FAILURE() << toString(actual.takeError());
      return 0;
    }
    Literal gradients = actual->value.elements()[1];
    actual->value = actual->value.elements()[0];
    EXPECT_EQ(findDifference(expected, *actual), std::nullopt);

    unsigned numMeasured = 0;
    double middle = weighted(expected.value, sensitivities);
    std::vector<Value *> variables = variablesOf(*Original);
    for (size_t index = 0; index < variables.size(); ++index) {
      Value &variable = *variables[index];
      auto *weight = dyn_cast<Weight>(&variable);
      unsigned position = weight ? 0 : cast<Parameter>(variable).index();
      Tensor start = weight ? orAbort(weight->data()) : *inputs[position].asTensor();
      Tensor direction = noise(Literal::tensor(start).type(), -1, 1);
      auto valueAt = [&](double step) {
        std::vector<Literal> args = inputs;
        if (weight)
          weight->setData(moved(start, direction, step));
        else
          args[position] = Literal::tensor(moved(start, direction, step));
        double value = weighted(orAbort(run(*Original, args)).value, sensitivities);
        if (weight)
          weight->setData(start);
        return value;
      };
      const Literal &gradient = gradients.elements()[index];
      EXPECT_EQ(gradient.type(), Literal::tensor(start).type()) << gradient.type().str();
      double claimed = weighted(gradient, direction);
      double allowed = tolerance * (1 + std::abs(claimed));
      std::optional<double> measured;
      for (double step : steps) {
        double ahead = (valueAt(step) - middle) / step, behind = (middle - valueAt(-step)) / step;
        // Otherwise a kink or a jump lies within the step.
        if (std::abs(ahead - behind) <= 2 * allowed)
          measured = (ahead + behind) / 2;
        if (measured && std::abs(*measured - claimed) <= allowed)
          break;
      }
      if (measured) {
        EXPECT_NEAR(claimed, *measured, allowed) << "by " << variable.name().str();
        numMeasured += std::abs(*measured) > allowed;
      }
    }
    return numMeasured;
  }

private:
  static Error applyTo(Module &module, const GradientOptions &options) {
    AnalysisCache analyses(module);
    Rewriter rewriter(analyses);
    if (Error error = differentiate(rewriter, options))
      return error;
    EXPECT_EQ(toString(verify(module)), "");
    return Error::success();
  }

  static std::vector<Value *> variablesOf(const Module &module) {
    std::vector<Value *> variables;
    llvm::append_range(variables, module.main().parameters());
    llvm::append_range(variables, module.weights());
    llvm::erase_if(variables, [](Value *value) {
      return !value->type().isTensor() || !holdsFloats(value->type());
    });
    return variables;
  }

  static Tensor moved(const Tensor &start, const Tensor &direction, double step) {
    std::vector<double> values = readDoubles(start), offsets = readDoubles(direction);
    for (size_t index = 0; index < values.size(); ++index)
      values[index] += step * offsets[index];
    return tensorOfDoubles(start.dtype(), start.shape(), values);
  }

  static double weighted(const Literal &value, ArrayRef<Tensor> weights) {
    std::vector<Tensor> leaves;
    collectFloats(value, leaves);
    double total = 0;
    for (auto [leaf, weight] : llvm::zip(leaves, weights)) {
      std::vector<double> left = readDoubles(leaf), right = readDoubles(weight);
      for (auto [a, b] : llvm::zip(left, right))
        total += a * b;
    }
    return total;
  }

  std::unique_ptr<Module> Original, Gradients;
  std::mt19937_64 Random;
};

constexpr std::array<double, 3> SingleSteps = {1e-2, 2e-3, 4e-4};
constexpr double SingleTolerance = 5e-3;

std::string operatorCases() {
  return (*llvm::MemoryBuffer::getFile(ANF_MODELS "/../unit/GradientCases.txt"))->getBuffer().str();
}

void checkExpression(StringRef expression, unsigned order = 1) {
  SCOPED_TRACE(expression.str());
  GradientCheck check(fromText(R"(
    graph @main(%a: f64[2,3], %b: f64[2,3], %row: f64[3], %column: f64[2,1], %one: f64,
                %cube: f64[2,3,4], %image: f64[1,2,5,5], %filter: f64[2,2,2,2],
                %oneRow: f64[?,3], %anyRows: f64[?,3], %zeros: f64[4,3]) {
      weight %mean: f64[3] = [0, 0, 0]
      weight %variance: f64[3] = [1, 1, 1]
      %signed = Mul(Sub(%b, f64(0.5)), f64[2,3](20, -20, 5, -5, 10, -10))
      %scalar = TensorToScalar(%one)
      %result = )" + expression.str() +
                               "\n return %result }"),
                      1);
  for (unsigned lower = 1; lower < order; ++lower)
    ASSERT_EQ(toString(check.raiseOrder()), "");
  ASSERT_EQ(toString(check.differentiateCopy()), "");
  std::vector<Literal> inputs;
  for (Parameter *input : check.original().main().parameters()) {
    Type type = input->type();
    if (!type.hasStaticShape())
      type = Type::tensor(DType::F64, {endsWith(input->name(), "oneRow") ? 1 : 2, 3});
    inputs.push_back(Literal::tensor(check.noise(type, 0.1, 0.9)));
    // Its rows have no zero, one, two and three.
    if (endsWith(input->name(), "zeros"))
      inputs.back() = Literal::tensor(tensorOfDoubles(
          DType::F64, type.shape(), {0.7, -2, 1.5, 3, 0, -0.4, 0, 1.2, 0, 0, 0, 0}));
  }
  EXPECT_GT(check.compare(inputs, {1e-6, 1e-8}, 1e-4), 0U);
}

TEST(Gradients, OfEachOperator) {
  std::string cases = operatorCases();
  for (StringRef line : llvm::split(cases, '\n'))
    if (!line.empty() && !startsWith(line, "//"))
      checkExpression(line);
}

TEST(Gradients, OfHigherOrder) {
  for (StringRef expression : {
           "ReduceProd(%zeros, (1,), false)",
           "Square(ReduceProd(Add(%zeros, f64[4,1](0, 0, 1, 1)), (), false))",
           "CumProd(%zeros, 1, false, false)",
           "Exp(CumProd(%zeros, 0, true, true))",
           "CumProd(Concat(MakeTuple(%zeros, %anyRows), 0), 0, false, true)",
           "Pow(%row, %zeros)",
           "Sin(Conv2D(%image, %filter) {stride = (1, 1, 2, 2), pad_mode = \"same\"})",
           "Sin(MaxPool(%image) {kernel_size = (1, 1, 2, 2)})",
           "Sin(AvgPool(%image, (3, 2), (2, 1), 1, 0))",
       })
    for (unsigned order : {2, 3})
      if (order == 2 || !expression.contains("anyRows"))
        checkExpression(expression, order);
}

TEST(Gradients, EveryKernelHasARuleOrAReason) {
  const std::pair<StringRef, StringRef> reasons[] = {
      {"it gives booleans",
       "BoolNot EqScalar Equal Greater GreaterEqual GreaterEqualScalar IsFinite IsInf IsNan Less "
       "LessEqual LessScalar LogicalAnd LogicalNot LogicalOr LogicalXor NotEqual ReduceAll "
       "ReduceAny ScalarBool ScalarEq ScalarGe ScalarGt ScalarLe ScalarLt bool_and bool_or greater "
       "greater_equal less less_equal"},
      {"it gives integers", "ArgMaxExt ArgMinExt Argmax Argmin BitwiseAnd BitwiseOr BitwiseXor "
                            "Gcd LeftShift RightShift PopulationCount SearchSorted NonZero Rank "
                            "Shape Size TensorShape UniformInt sequence_len"},
      {"it takes no floats", "Eye Ones StandardLaplace StandardNormal UniformReal Zeros"},
      {"MindSpore has no operator for its gradient", "LSTMGrad"},
      {"it is a gradient itself, and only a second derivative would need one",
       "AdaptiveAvgPool2DGrad AdaptiveAvgPool3DGrad AvgPool3DGrad MaxPool3DGrad ResizeBicubicGrad "
       "ResizeBilinearGrad ResizeLinear1DGrad ResizeNearestNeighborGrad "
       "ResizeNearestNeighborV2Grad UpsampleBicubic2DGrad UpsampleBilinear2DGrad "
       "UpsampleLinear1DGrad UpsampleNearest1DGrad UpsampleNearest2DGrad UpsampleNearest3DGrad "
       "UpsampleTrilinear3DGrad"},
      {"no network of the zoo trains through it",
       "AdaptiveAvgPool1D BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 "
       "BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Betainc CTCLossV2 Cholesky Cummax Cummin "
       "CumminExt CumulativeLogsumexp Digamma Erfinv GridSampler2D GridSampler3D Hypot Igamma "
       "Igammac Lgamma LogMatrixDeterminant MatrixDeterminant Mvlgamma NMSWithMask NextAfter "
       "Polygamma Sinc TensorScatterDiv TensorScatterMax TensorScatterMin TensorScatterMul "
       "TensorScatterSub Unique Unique2 UniqueConsecutive Zeta"},
  };
  llvm::StringMap<StringRef> reasonOf;
  for (auto [reason, names] : reasons)
    for (StringRef name : llvm::split(names, ' '))
      reasonOf[name] = reason;
  for (const OpInfo *info : allOps()) {
    bool alwaysStores = !info->writtenOperands.empty() && info->writesOnlyIf.empty();
    if (info->kernel && !info->gradient && !alwaysStores && !startsWith(info->name, "Test")) {
      EXPECT_TRUE(reasonOf.erase(info->name)) << info->name << " has no gradient rule";
    }
  }
  for (const auto &stale : reasonOf)
    ADD_FAILURE() << stale.first().str() << " needs no excuse that " << stale.second.str();
}

TEST(Gradients, EveryRuleHasACase) {
  std::string cases = operatorCases() + "StopGradient( TensorToScalar(";
  // The gradient of a definition is made of the rules of its parts.
  for (const OpInfo *info : allOps())
    EXPECT_TRUE(!info->gradient || info->definition || startsWith(info->name, "Test") ||
                cases.find(info->name + "(") != std::string::npos)
        << info->name;
}

TEST(Gradients, OfACustomOperator) {
  OpInfo info = *findOp("Mul");
  info.name = "TestProduct";
  info.gradient = [](GradientCall &call) -> Error {
    for (unsigned index : {0, 1})
      call.giveBroadcast(index, call.adjoint() * call.input(1 - index));
    return Error::success();
  };
  ASSERT_EQ(toString(registerOp(info)), "");
  checkExpression("TestProduct(%column, %row)");
}

/// An operator with no seed draws by its place in the module, which a transformation changes.
std::unique_ptr<Module> withSeeds(std::unique_ptr<Module> module) {
  for (Graph &graph : module->graphs())
    for (CNode &node : graph.nodes())
      if (node.primitive() && operatorEffects(node).has(Effects::Random))
        llvm::cantFail(
            setOption(node, node.opName() == "Dropout" ? "Seed0" : "seed", Literal::integer(1)));
  return module;
}

/// ANF_GRADIENT_SEEDS asks for a longer sweep.
TEST(Gradients, OfRandomPrograms) {
  const char *asked = std::getenv("ANF_GRADIENT_SEEDS");
  uint64_t numSeeds = asked ? std::strtoull(asked, nullptr, 10) : 150;
  uint64_t numMeasured = 0, numRefused = 0;
  for (uint64_t seed = 0; seed < numSeeds; ++seed) {
    RandomProgramOptions options{.seed = seed, .effects = seed % 3 == 0, .writesInPlace = false};
    SCOPED_TRACE("anf-gen --random --no-writes-in-place --seed=" + std::to_string(seed) +
                 (options.effects ? "" : " --no-effects"));
    GradientCheck check([&] { return withSeeds(generateRandomProgram(options)); }, seed);
    if (std::string error = toString(check.differentiateCopy(seed % 2 == 0, seed % 5 < 2 ? 1 : 0));
        !error.empty()) {
      EXPECT_TRUE(StringRef(error).contains("stores a value") ||
                  StringRef(error).contains("holds no floats"))
          << error;
      ++numRefused;
      continue;
    }
    numMeasured += check.compare(check.roughInputs(), SingleSteps, SingleTolerance);
  }
  llvm::outs() << numMeasured << " slopes measured; " << numRefused << " programs refused\n";
  EXPECT_GT(numMeasured, numSeeds / 2);
  EXPECT_LT(numRefused, numSeeds / 2);
}

TEST(Gradients, OfTheCorpusControlFlow) {
  std::error_code error;
  llvm::sys::fs::directory_iterator file(ANF_CORPUS "/control-flow", error), end;
  if (error)
    GTEST_SKIP() << "no corpus";
  unsigned numModels = 0;
  for (; file != end; file.increment(error)) {
    if (!endsWith(file->path(), ".mindir"))
      continue;
    SCOPED_TRACE(file->path());
    ++numModels;
    GradientCheck check([&] { return orAbort(readModel(file->path())); }, 1);
    ASSERT_EQ(toString(check.differentiateCopy()), "");
    unsigned numMeasured = 0;
    for (unsigned round = 0; round < 24; ++round) {
      // One of them doubles a number until it passes another.
      std::vector<Literal> inputs;
      for (Parameter *input : check.original().main().parameters())
        inputs.push_back(Literal::tensor(check.noise(input->type(), 0.2, 4)));
      numMeasured += check.compare(inputs, SingleSteps, SingleTolerance);
    }
    EXPECT_GE(numMeasured, 20U);
  }
  EXPECT_EQ(numModels, 2U);
}

} // namespace
} // namespace anf
