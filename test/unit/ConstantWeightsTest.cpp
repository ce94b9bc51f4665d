// Each way in which a write can reach a weight, and in which a weight can reach a parameter.
#include "anf/Analysis/ConstantWeights.h"
#include "anf/Formats/Text/Parser.h"
#include "anf/IR/Verify.h"

#include <gtest/gtest.h>

using namespace anf;

namespace {

/// `main` has the weights %w and %v, and returns `result`.
std::unique_ptr<Module> withTwoWeights(const std::string &result, const std::string &graphs) {
  std::string text = "graph @main(%x: f32, %c: bool) { weight %w: f32 = [1]; weight %v: f32 = [2]\n"
                     "%r = " +
                     result + "; return %r }\n" + graphs;
  std::unique_ptr<Module> module = cantFail(parseText({text, "test"}));
  cantFail(verify(*module));
  return module;
}

TEST(ConstantWeights, FollowsAWriteBackToItsWeightAlone) {
  std::string graphs = "graph @set(%a, %b) { %r = Assign(%a, %b, U); return %r }\n"
                       "graph @first(%a, %b) { return %a }\n";
  for (const char *result : {
           "Assign(%w, %v, U)",
           "Assign(Load(%w, U), Load(%v, U), U)",
           "Assign(Depend(%w, %v), %x, U)",
           "Assign(Reshape(%w, (1,)), %v, U)",
           "Assign(TupleGetItem(MakeTuple(%w, %x), 0), %v, U)",
           "Assign(Switch(%c, %x, %w), %v, U)",
           "Assign(@first(%w, %v), %x, U)",
           "MakeTuple(Assign(%w, %x, U), Assign(Neg(%v), %x, U))",
           "@set(%w, %v)",
           "Mystery(%w, Load(%v, U))",
           "Mystery(Load(%w, U), Neg(%v), U)",
       }) {
    std::unique_ptr<Module> module = withTwoWeights(result, graphs);
    AnalysisCache analyses(*module);
    auto &constants = analyses.get<ConstantWeights>();
    EXPECT_FALSE(constants.tensorOf(module->weights()[0])) << result;
    EXPECT_FALSE(constants.mayBeWritten(*module->weights()[1])) << result;
  }
}

TEST(ConstantWeights, SuspectsWhatGoesThroughAnUnknownCall) {
  std::string graphs = "graph @set(%a, %b) { %r = Assign(%a, %b, U); return %r }\n"
                       "graph @get(%a, %b) { return %a }\n"
                       "graph @apply(%f, %b) { %r = %f(%b); return %r }\n";
  for (auto [result, isWritten] : {std::pair("@apply(Partial(@set, %w), %x)", true),
                                   {"Assign(@apply(Partial(@get, %w), %x), %x, U)", true},
                                   {"@apply(Partial(@get, %w), %x)", false}}) {
    // An unused @set counts as a write, so only the case that needs it has it.
    bool needsSet = StringRef(result).contains("@set");
    std::unique_ptr<Module> module =
        withTwoWeights(result, needsSet ? graphs : graphs.substr(graphs.find('\n')));
    AnalysisCache analyses(*module);
    EXPECT_EQ(analyses.get<ConstantWeights>().mayBeWritten(*module->weights()[0]), isWritten)
        << result;
  }
}

TEST(ConstantWeights, KnowsAParameterOnlyIfAllCallersAgree) {
  std::string graphs = "graph @outer(%a) { %r = @inner(Load(%a, U)); return %r }\n"
                       "graph @inner(%b) { return %b }\n";
  for (auto [result, isKnown] : {std::pair("Add(@outer(%w), @inner(%w))", true),
                                 {"Add(@outer(%w), @inner(%v))", false},
                                 {"Add(@outer(%x), @inner(%w))", false},
                                 {"Add(@outer(Neg(%w)), @inner(%w))", false},
                                 {"MakeTuple(@outer(%w), @outer)", false}}) {
    std::unique_ptr<Module> module = withTwoWeights(result, graphs);
    AnalysisCache analyses(*module);
    Value *source = analyses.get<ConstantWeights>().sourceOf(module->findGraph("inner")->output());
    EXPECT_EQ(source, isKnown ? module->weights()[0] : nullptr) << result;
  }
}

} // namespace
