// The IR's editing operations, and the verifier rules that no file can break.
#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/Builder.h"
#include "anf/IR/Dominators.h"
#include "anf/IR/Layout.h"
#include "anf/IR/Verify.h"
#include "anf/Support/Escape.h"

#include <gtest/gtest.h>

#include <random>

using namespace anf;

namespace {

/// `main(x, y) = Neg(Add(x, y))`
struct IR : testing::Test {
  Module module;
  Graph &main = *module.createGraph("main");
  Builder builder{main};
  Type vector = Type::tensor(DType::F32, {2});
  Value *x = main.addParameter(vector, "x");
  Value *y = main.addParameter(vector, "y");
  CNode *sum = builder.op("Add", {x, y}, vector);
  CNode *negated = builder.op("Neg", {sum}, vector);

  IR() { main.setOutput(negated); }
  std::string problems() { return llvm::toString(verify(module, VerifyLevel::Thorough)); }
  bool reports(StringRef text) { return StringRef(problems()).contains(text); }
};

TEST_F(IR, AnAnalysisLastsUntilAnyEdit) {
  AnalysisCache analyses(module);
  auto outlasts = [&](function_ref<void()> edit) {
    analyses.get<Dominators>();
    edit();
    analyses.clearIfStale();
    return analyses.getIfCached<Dominators>() != nullptr;
  };
  EXPECT_TRUE(outlasts([&] { sum->copyTypeFrom(*negated); }));
  EXPECT_TRUE(outlasts([&] { main.sortNodes(); }));
  EXPECT_FALSE(outlasts([&] { sum->setTypeRecord(nullptr); }));
  EXPECT_FALSE(outlasts([&] { sum->setScope("Default"); }));
  EXPECT_FALSE(outlasts([&] { sum->setNotes(module.save(NodeNotes())); }));
  EXPECT_FALSE(outlasts([&] { main.setNotes(module.save(GraphNotes())); }));
  EXPECT_FALSE(outlasts([&] { main.setResultTypeRecord(x->typeRecord()); }));
  EXPECT_FALSE(outlasts([&] { sum->setExactName("main:sum"); }));
  EXPECT_FALSE(outlasts([&] { sum->nameAfter(*x); }));
  EXPECT_FALSE(outlasts([&] { module.editInfo().mindIRVersion = 1; }));
  Constant *one = module.constant(Literal::integer(1));
  EXPECT_FALSE(outlasts([&] { one->setExtra("\x32\x01!"); }));
  sum->moveTo(main, nullptr);
  EXPECT_FALSE(outlasts([&] { main.sortNodes(); }));
}

TEST_F(IR, ReplacesUsesAndErases) {
  negated->replaceAllUsesWith(sum);
  EXPECT_EQ(main.output(), sum);
  EXPECT_EQ(sum->countUses(), 2U);
  negated->erase();
  EXPECT_TRUE(sum->hasOneUse());
  EXPECT_TRUE(negated->isErased());
  EXPECT_EQ(module.numNodes(), 1U);
  EXPECT_EQ(problems(), "");
}

TEST_F(IR, GrowsAndShrinksOperands) {
  sum->setOperands(module.primitive("AddN"), {x, x, y, x});
  EXPECT_EQ(x->countUses(), 3U);
  EXPECT_EQ(y->uses().begin()->operandNumber(), 3U);
  sum->setOperands(module.primitive("Abs"), {y});
  EXPECT_FALSE(x->hasUses());
  EXPECT_EQ(problems(), "");
}

TEST_F(IR, MovingANodeMakesCaptures) {
  Graph *inner = module.createGraph("inner");
  negated->moveTo(*inner, nullptr);
  inner->setOutput(negated);
  main.setOutput(builder.apply(inner, {}));
  EXPECT_TRUE(negated->operandUses()[1].isCapture());
  EXPECT_EQ(inner->numNodes(), 1U);
  EXPECT_EQ(problems(), "");
}

TEST_F(IR, SortsNodesAndFindsCycles) {
  negated->moveTo(main, sum);
  EXPECT_TRUE(reports("does not come before it"));
  EXPECT_EQ(main.sortNodes(), nullptr);
  EXPECT_EQ(problems(), "");
  sum->setArg(0, negated);
  EXPECT_NE(main.sortNodes(), nullptr);
}

TEST_F(IR, AnAttributeChangesOneNode) {
  CNode *other = builder.op("Add", {x, y});
  ASSERT_EQ(other->callee(), sum->callee());
  other->setAttribute("axis", Literal::integer(2));
  EXPECT_EQ(other->attribute("axis")->asInteger(), 2);
  EXPECT_EQ(sum->attribute("axis"), nullptr);
  EXPECT_EQ(module.primitive("Add", Attribute("axis", Literal::integer(2))), other->callee());
}

TEST_F(IR, ConstantsAreSharedByBits) {
  EXPECT_EQ(module.constant(Literal::real(0.0)), module.constant(Literal::real(0.0)));
  EXPECT_NE(module.constant(Literal::real(0.0)), module.constant(Literal::real(-0.0)));
  EXPECT_EQ(module.eraseUnusedConstants(), 2U);
  EXPECT_FALSE(module.constant(Literal::real(0.0))->isErased());
}

TEST_F(IR, NewWeightsGetDistinctKeys) {
  Tensor data = Tensor::fromElements<float>(DType::F32, {2}, {1, 2});
  EXPECT_EQ(module.addWeight("w", data)->key(), "w");
  EXPECT_NE(module.addWeight("w", data)->key(), "w");
  EXPECT_EQ(problems(), "");
}

TEST_F(IR, NewWeightsAreNamedAfterMainAndAvoidItsOtherNames) {
  main.setExactName("net");
  main.addParameter()->setExactName("net:input");
  Tensor data = Tensor::fromElements<float>(DType::F32, {2}, {1, 2});
  EXPECT_EQ(module.addWeight("w", data)->name(), "net:w");
  EXPECT_EQ(module.addWeight("input", data)->name(), "net:input_1");
}

TEST_F(IR, GeneratedNamesAvoidExactOnes) {
  main.setExactName("main");
  x->setExactName("main:t.1");
  y->setExactName("main:t.2");
  sum->nameAfter(*x);
  negated->setName("t");
  UniqueNames names(module);
  EXPECT_EQ(names(sum), "main:t.3");
  EXPECT_EQ(names(negated), "main:t.4");
}

TEST_F(IR, VerifierFindsMissingOperands) {
  sum->dropOperands();
  EXPECT_TRUE(reports("operand 0 is missing"));
  module.createGraph("empty");
  EXPECT_TRUE(reports("graph 'empty': its output is missing"));
}

TEST_F(IR, VerifierFindsErasedParameters) {
  main.setParameters({cast<Parameter>(y)});
  EXPECT_TRUE(reports("parameter 'x' of graph 'main', which was erased"));
}

TEST_F(IR, VerifierFindsForeignValues) {
  Module other;
  sum->setArg(0, other.constant(Literal::integer(1)));
  EXPECT_TRUE(reports("belongs to another module"));
}

TEST_F(IR, VerifierFindsEqualExactNames) {
  x->setExactName("same");
  sum->setExactName("same");
  EXPECT_TRUE(reports("another value has the same name"));
}

TEST(Escape, KeepsTextAndDefusesTheRest) {
  EXPECT_EQ(escape("\xe2\x9c\x93 \x1b[0m \xff \"\\"), "\xe2\x9c\x93 \\x1B[0m \\xFF \\\"\\\\");
}

bool reachesAvoiding(Module &module, Graph *target, Graph *avoided) {
  GraphMap<bool> seen(module);
  SmallVector<Graph *> pending{&module.main()};
  while (!pending.empty()) {
    Graph *graph = pending.pop_back_val();
    if (graph != avoided && !std::exchange(seen[graph], true))
      for (Value *named : graph->lastNode()->args())
        pending.push_back(cast<Graph>(named));
  }
  return seen[target];
}

TEST(Dominators, AgreeWithTheDefinition) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Module module;
    SmallVector<Graph *> graphs;
    for (int i = 0; i < 12; ++i)
      graphs.push_back(module.createGraph());
    for (Graph *graph : graphs)
      graph->setOutput(Builder(*graph).makeTuple({graphs[random() % 12], graphs[random() % 12]}));
    Dominators dominators(module);
    for (Graph *graph : graphs) {
      ASSERT_EQ(dominators.isReachable(graph), reachesAvoiding(module, graph, nullptr));
      if (!dominators.isReachable(graph))
        continue;
      SmallVector<Graph *> above{graph};
      while (Graph *parent = dominators.parent(above.back()))
        above.push_back(parent);
      for (Graph *other : graphs)
        ASSERT_EQ(llvm::is_contained(above, other), !reachesAvoiding(module, graph, other));
    }
  }
}

} // namespace
