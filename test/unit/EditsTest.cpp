// Analyses under edits, and what the pass manager holds every pass to.
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/ConstantWeights.h"
#include "anf/Analysis/Constants.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Pass/PassManager.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Transforms/Inliner.h"

#include <gtest/gtest.h>

using namespace anf;

namespace {

struct Edits : testing::Test {
  void parse(StringRef text) {
    module = llvm::cantFail(readModel(llvm::MemoryBuffer::getMemBufferCopy(text, "test.anf")));
    analyses.emplace(*module);
    rewriter.emplace(*analyses);
  }
  CNode &node(StringRef name) {
    for (Graph &graph : module->graphs())
      for (CNode &each : graph.nodes())
        if (each.name().split(':').second == name)
          return each;
    llvm::report_fatal_error("no such node");
  }
  Graph &graph(StringRef name) { return *module->findGraph(name); }
  Value *input() { return module->main().parameter(0); }
  Value *token() { return module->constant(Literal::uMonad()); }
  std::string runPass(std::function<Error(PassContext &)> run) {
    PassRegistry registry;
    registry.addFunction("mine", "", std::move(run));
    PassManager manager(registry);
    llvm::cantFail(manager.addPipeline("mine"));
    manager.setVerifiesAnalyses(true);
    return llvm::toString(manager.run(*module));
  }

  std::unique_ptr<Module> module;
  std::optional<AnalysisCache> analyses;
  std::optional<Rewriter> rewriter;
};

constexpr const char *Calls = R"(
graph @main(%x: f32) { %a = Neg(%x); %b = Abs(%x); %r = @f(%a); %s = Add(%r, %b); return %s }
graph @f(%p) { %inner = @g(%p); return %inner }
graph @g(%q) { %leaf = Sin(%q); return %leaf }
)";

TEST_F(Edits, ANewWriteIsSeenThroughCalls) {
  parse(Calls);
  auto &memory = analyses->get<MemoryAnalysis>();
  auto &effects = analyses->get<EffectAnalysis>();
  EXPECT_TRUE(effects.reachedBy(&node("s")).isPure());
  // The edit bypasses the rewriter.
  node("leaf").setOperands(module->primitive("InplaceReLU"), {graph("g").parameter(0), token()});
  EXPECT_TRUE(memory.mayBeWritten(&node("a")));
  EXPECT_FALSE(memory.mayBeWritten(&node("b")));
  EXPECT_TRUE(effects.reachedBy(&node("s")).has(Effects::Writes));
  node("r").setArg(0, &node("b"));
  EXPECT_TRUE(memory.mayBeWritten(&node("b")));
  EXPECT_EQ(llvm::toString(analyses->verify()), "");
}

TEST_F(Edits, RetargetAndSetUseLeaveNoStaleEffects) {
  parse(Calls);
  EXPECT_TRUE(rewriter->effects().reachedBy(&node("s")).isPure());
  rewriter->retarget(node("a"), module->primitive("Print"), {input()});
  EXPECT_TRUE(rewriter->effects().reachedBy(&node("s")).has(Effects::IO));
  rewriter->insertBefore(node("b"));
  rewriter->setUse(node("b").operandUses()[1], rewriter->op("Dropout", {input()}));
  EXPECT_TRUE(rewriter->effects().reachedBy(&node("s")).has(Effects::Random));
}

TEST_F(Edits, NewCyclesAndCapturesAreSeen) {
  parse(Calls);
  auto &calls = analyses->get<CallGraph>();
  auto &captures = analyses->get<Captures>();
  EXPECT_FALSE(calls.hasRecursion() || captures.any());
  node("leaf").setOperands(&graph("f"), {&node("b")});
  EXPECT_TRUE(calls.inSameCycle(&graph("f"), &graph("g")));
  EXPECT_FALSE(calls.isRecursive(&module->main()));
  EXPECT_TRUE(captures.mayBeOpen(&graph("f")));
}

TEST_F(Edits, KnownValuesAndSourcesAreForgotten) {
  parse(R"(
graph @main(%x: f32) {
  weight %w: f32 = [1]
  %a = Neg(f32(2)); %b = Neg(%a); %r = @f(%w); return Add(%b, %r)
}
graph @f(%p) { return Sin(%p) })");
  auto &known = analyses->get<KnownValues>();
  auto &weights = analyses->get<ConstantWeights>();
  EXPECT_TRUE(known.valueOf(&node("b")) && weights.sourceOf(graph("f").parameter(0)));
  node("a").setArg(0, input());
  node("r").setArg(0, input());
  EXPECT_FALSE(known.valueOf(&node("b")));
  EXPECT_FALSE(weights.sourceOf(graph("f").parameter(0)));
}

TEST_F(Edits, AStaleAnalysisIsMadeAnewAndAnExactOneStays) {
  parse(Calls);
  const CallSites &before = analyses->get<CallSites>();
  const MemoryAnalysis *memory = &analyses->get<MemoryAnalysis>();
  node("b").setCallee(&graph("g"));
  EXPECT_EQ(analyses->getIfCached<CallSites>(), nullptr);
  EXPECT_EQ(analyses->get<CallSites>().groupOf(&graph("g"))->calls.size(), 2U);
  EXPECT_EQ(before.groupOf(&graph("g"))->calls.size(), 1U);
  analyses->clearIfStale();
  EXPECT_EQ(analyses->getIfCached<MemoryAnalysis>(), memory);
}

struct Count {
  static constexpr bool FollowsEdits = true;
  explicit Count(Module &module) : module(module), nodes(module.numNodes()) {}
  Error verify() const {
    return nodes == module.numNodes() ? Error::success() : makeError("the count is off");
  }
  Module &module;
  size_t nodes;
};

TEST_F(Edits, AnAnalysisThatFailsToFollowIsReported) {
  parse(Calls);
  EXPECT_EQ(runPass([&](PassContext &context) {
              context.analysis<Count>();
              context.rewriter().replace(node("b"), input());
              context.rewriter().applied(module->main(), "rewrites");
              return Error::success();
            }),
            "pass mine: after rewrite 1, the count is off");
}

TEST_F(Edits, ANodeInItsOwnPlaceIsNoChange) {
  parse(Calls);
  auto same = [](CNode &node, Rewriter &rewriter) {
    rewriter.replace(node, &node);
    return Outcome::changed();
  };
  EXPECT_FALSE(applyPatterns(*rewriter, Pattern{Root::AnyNode, same}));
  EXPECT_EQ(module->numNodes(), 6U);
}

TEST_F(Edits, PatternsReachTheGraphsThatEarlierOnesMade) {
  parse(Calls);
  auto clone = [&](CNode &call, Rewriter &rewriter) {
    if (call.callee() != &graph("g"))
      return Outcome::noMatch();
    rewriter.retarget(call, cloneGraph(rewriter, graph("g")), call.args().vector());
    return Outcome::changed();
  };
  Graph &original = graph("g");
  rewriter->insertBefore(node("s"));
  rewriter->setUse(node("s").operandUses()[2], rewriter->depend(&node("b"), &original));
  ASSERT_TRUE(applyPatterns(*rewriter, Pattern{Root::DirectCall, clone}));
  unsigned seen = 0;
  auto count = [&](CNode &, Rewriter &) {
    ++seen;
    return Outcome::noMatch();
  };
  applyPatterns(*rewriter, Pattern{"Sin", count});
  EXPECT_EQ(seen, 2U);
}

TEST_F(Edits, FusedBodiesAreSealed) {
  constexpr const char *fused = R"(
graph @main(%x: f32) { %r = @fused(%x); return %r }
graph @fused(%p) attributes {graph_kernel = "k"} { %a = Neg(%p); %b = Neg(%a); return %b })";
  auto skip = [](CNode &node, Rewriter &rewriter) {
    rewriter.replace(node, node.arg(0));
    return Outcome::changed();
  };
  parse(fused);
  EXPECT_FALSE(applyPatterns(*rewriter, Pattern{"Neg", skip}));
  const char *refusal = "pass mine: it changed graph 'fused', which is a fused kernel";
  EXPECT_TRUE(startsWith(runPass([&](PassContext &) {
                           node("b").setArg(0, graph("fused").parameter(0));
                           return Error::success();
                         }),
                         refusal));
  EXPECT_TRUE(startsWith(runPass([&](PassContext &context) {
                           Inliner(context.rewriter()).inlineCall(node("r"));
                           return Error::success();
                         }),
                         refusal));
}

TEST_F(Edits, EveryValueHasOrigins) {
  parse(R"(
graph @main(%x: f32[2], %c: bool) {
  %a = Neg(%x); %b = Abs(%x)
  %pair = @pack(ExpandDimsView(%a, 0, U), %b)
  %first = TupleGetItem(%pair, 0)
  %either = Switch(%c, Partial(@same, %x), Partial(@same, %b))()
  return MakeTuple(%first, %either)
}
graph @pack(%p, %q) { return MakeTuple(%p, %q) }
graph @same(%p) { return %p })");
  auto &memory = analyses->get<MemoryAnalysis>();
  EXPECT_EQ(memory.originsOf(&node("first")), SmallVector<const Value *>{&node("a")});
  EXPECT_TRUE(memory.mayShareStorage(&node("either"), input()));
  EXPECT_TRUE(memory.mayShareStorage(&node("either"), &node("b")));
  EXPECT_FALSE(memory.mayShareStorage(&node("either"), &node("first")));
}

} // namespace
