// deploy: all that suits a model that will only be run (docs/passes/deploy.md).
// tune: its rules that trade one operator for another, which are in the files beside this one.
#include "../Optimize.h"

#include "anf/Pass/PassRegistry.h"
#include "anf/Rules/RuleSet.h"
#include "anf/Support/Escape.h"

namespace anf {

namespace {

/// The options that the two passes share.
struct Target {
  explicit Target(Pass &pass)
      : device(pass, "target", "any", "The device to suit: any, or cpu"),
        hasSlowConvolutions(
            pass, "slow-convolutions", false,
            "For a CPU on which MindSpore's convolutions are slow: replace all that fit") {}

  Error check() const {
    if (*device != "any" && *device != "cpu")
      return makeError("the target is 'any' or 'cpu', not " + quote(*device));
    if (*hasSlowConvolutions && *device != "cpu")
      return makeError("slow-convolutions needs target=cpu");
    return Error::success();
  }

  Option<std::string> device;
  Option<bool> hasSlowConvolutions;
};

struct Tune final : Pass {
  Target target{*this};
  /// Its counters have the names of its rules.
  RuleSet rules;

  Error run(PassContext &context) override {
    ANF_CHECK(target.check());
    if (rules.size() == 0) {
      rules.setConstant("slow_convolutions", Literal::boolean(*target.hasSlowConvolutions));
      for (RuleFile file : std::initializer_list<RuleFile>{
#include "DeployRules.inc"
           })
        if (startsWith(file.name, *target.device))
          llvm::cantFail(rules.addText(file.text, file.name));
    }
    rules.apply(context.rewriter());
    return Error::success();
  }
};

struct Deploy final : PipelinePass {
  Target target{*this};

  Expected<std::string> pipeline() const override {
    ANF_CHECK(target.check());
    // An unrolled loop would make the file larger.
    std::string optimize = optimizingPipeline(/*unrolls=*/false);
    // Scales are folded ahead of the rules, which would move Transposes across them.
    std::string steps = "functionalize,freeze-weights{large-in-place},"
                        "fixpoint(fold-batchnorm{no-growth},fold-scales," +
                        optimize + ",canonicalize,tune),";
    if (*target.device == "cpu")
      steps += std::string("tune{target=cpu") +
               (*target.hasSlowConvolutions ? " slow-convolutions" : "") + "}," + optimize + ",";
    return steps + "strip-unused-weights";
  }
};

} // namespace

void registerDeploy(PassRegistry &registry) {
  registry.add<Deploy>("deploy", "Freeze, fold and simplify a model that will only be run",
                       PassInfo::FreezesWeights);
  registry.add<Tune>(
      "tune", "Trade operators for those that do the same in fewer nodes, or faster on a device");
}

} // namespace anf
