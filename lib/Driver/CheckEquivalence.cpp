// --check-equivalence: compares the model after each pass with a copy made before it.
#include "Feature.h"
#include "PassChecker.h"
#include "anf/Support/Tool.h"

namespace anf {

namespace {

class EquivalenceCheck final : public Feature {
public:
  bool isWanted() const override { return Wanted; }

  Error start(const Job &) override {
    keepFreedMemory();
    Checker.emplace(
        EquivalenceOptions{
            .seed = Seed, .maxPaths = MaxPaths, .maxDepth = MaxDepth, .maxSteps = MaxSteps},
        AllowUndecided);
    return Error::success();
  }

  Error finish(const Module *) override {
    TheJob->passedChecks.push_back(Checker->summary());
    return Error::success();
  }

  Error beforePass(const PassRun &run) override { return Checker->beforePass(run); }
  Error afterPass(const PassRun &run) override { return Checker->afterPass(run); }

private:
  cl::cat Category{checkingOptions()};
  cl::opt<bool> Wanted{"check-equivalence", Category,
                       cl::desc("Fail if a pass changes what the model means")};
  cl::opt<bool> AllowUndecided{"allow-undecided", Category,
                               cl::desc("Only warn when the equivalence check is undecided")};
  cl::opt<uint64_t> Seed{"check-seed", Category, cl::value_desc("number"),
                         cl::desc("Choose the paths that it tries")};
  cl::opt<unsigned> MaxPaths{"check-max-paths", Category, cl::value_desc("number"),
                             cl::init(EquivalenceOptions().maxPaths),
                             cl::desc("The most paths for it to try")};
  cl::opt<unsigned> MaxDepth{"check-max-depth", Category, cl::value_desc("number"),
                             cl::init(EquivalenceOptions().maxDepth),
                             cl::desc("The most conditions for it to decide on a path")};
  cl::opt<uint64_t> MaxSteps{"check-max-steps", Category, cl::value_desc("number"),
                             cl::init(EquivalenceOptions().maxSteps),
                             cl::desc("The most nodes for it to evaluate on a path")};
  std::optional<PassChecker> Checker;
};

} // namespace

std::unique_ptr<Feature> createEquivalenceCheck() { return std::make_unique<EquivalenceCheck>(); }

} // namespace anf
