// Shape inference against the interpreter: each value of a random program is compared, as it is
// computed, with what was inferred of it.
#include "anf/Generate/RandomProgram.h"
#include "anf/IR/Layout.h"
#include "anf/IR/Verify.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Kernel.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Transforms/Types.h"

#include <gtest/gtest.h>

using namespace anf;

namespace {

constexpr const char *CheckerName = "TestExpectType";
uint64_t NumValuesChecked = 0;

/// Fails unless its operand has the node's type and, if there is one, the attribute `value`.
Expected<Literal> expectType(OpCall &call) {
  ++NumValuesChecked;
  const Literal *value = call.node().attribute("value");
  if (!fitsType(call.operand(0).type(), call.resultType()) || (value && *value != call.operand(0)))
    return makeError(describe(*call.node().arg(0)) + " is " + call.operand(0).type().str() +
                     ", and was inferred as " + call.resultType().str());
  return call.operand(0);
}

bool isData(const Type &type) {
  return type.isTensor() || type.isScalar() ||
         (type.isSequence() && llvm::all_of(type.elements(), isData));
}

/// Makes each graph's result wait for a check of each of its values.
void addCheckers(Module &module) {
  static const bool registered =
      !llvm::errorToBool(registerOp({.name = CheckerName, .numInputs = 1, .kernel = expectType}));
  ASSERT_TRUE(registered);
  ShapeInference inferred = llvm::cantFail(ShapeInference::run(module));
  for (Graph &graph : module.graphs()) {
    SmallVector<Value *> values(graph.parameters().begin(), graph.parameters().end());
    for (CNode &node : graph.nodes())
      values.push_back(&node);
    Builder builder(graph);
    for (Value *value : values) {
      std::optional<Fact> fact = inferred.factOf(value);
      if (!fact)
        continue;
      EXPECT_TRUE(value->type().isKnown()) << describe(*value);
      if (!isData(value->type()))
        continue;
      std::vector<Attribute> attributes;
      if (fact->value())
        attributes.emplace_back("value", *fact->value());
      Value *check = builder.op(CheckerName, {value}, value->type(), attributes);
      graph.setOutput(builder.depend(graph.output(), check));
    }
  }
}

enum class Inputs : uint8_t { Exact, UnknownDims, UnknownRanks };

void checkProgram(uint64_t seed, Inputs blur) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::unique_ptr<Module> module = generateRandomProgram({.seed = seed});
  std::vector<Literal> args = llvm::cantFail(randomInputs(*module, seed));
  InferenceOptions options;
  options.separatesSignatures = seed % 4 != 0;
  for (const Parameter *input : module->main().parameters()) {
    Type type = input->type();
    if (type.isTensor() && blur != Inputs::Exact)
      type = Type::tensor(type.dtype(), blur == Inputs::UnknownRanks
                                            ? Shape{UnknownRank}
                                            : Shape(type.shape().size(), UnknownDim));
    options.inputs.push_back(type);
  }

  {
    AnalysisCache analyses(*module);
    Rewriter rewriter(analyses);
    removeDeadCode(rewriter);
    ValueMap<Type> recorded(*module);
    for (Graph &graph : module->graphs())
      for (CNode &node : graph.nodes())
        recorded[&node] = node.type();
    stripTypes(rewriter);
    ASSERT_EQ(toString(inferShapes(rewriter, options)), "");
    // The generator's types are right, so with exact inputs nothing less will do.
    if (blur == Inputs::Exact) {
      for (Graph &graph : module->graphs())
        for (CNode &node : graph.nodes())
          EXPECT_TRUE(!node.type().isKnown() || fitsType(node.type(), recorded[&node]))
              << describe(node) << " is " << node.type().str();
    }
  }
  ASSERT_EQ(toString(verify(*module)), "");
  addCheckers(*module);
  EXPECT_EQ(toString(run(*module, args).takeError()), "");
}

TEST(ShapeInference, AgreesWithTheInterpreter) {
  const char *wanted = std::getenv("ANF_SHAPE_SEEDS");
  uint64_t numSeeds = wanted ? std::strtoull(wanted, nullptr, 10) : 200;
  for (uint64_t seed = 0; seed < numSeeds && !HasFailure(); ++seed)
    for (Inputs blur : {Inputs::Exact, Inputs::UnknownDims, Inputs::UnknownRanks})
      checkProgram(seed, blur);
  EXPECT_GT(NumValuesChecked, 50 * numSeeds);
  RecordProperty("values", std::to_string(NumValuesChecked));
}

} // namespace
