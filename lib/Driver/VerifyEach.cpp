// --verify-each: blames an invalid model on the pass that made it. --verify-analyses does the same
// for an analysis that is out of date.
#include "Feature.h"
#include "anf/IR/Verify.h"

namespace anf {

namespace {

class VerifyEach final : public Feature {
public:
  bool isWanted() const override { return Wanted || Analyses; }
  Error start(const Job &job) override {
    job.manager.setVerifiesAnalyses(Analyses);
    // The summary is printed only if nothing failed.
    if (Wanted)
      job.passedChecks.emplace_back("verifier: the model is valid after each pass");
    if (Analyses)
      job.passedChecks.emplace_back("analyses: up to date after each rewrite");
    return Error::success();
  }
  Error afterPass(const PassRun &run) override {
    return Wanted ? verify(run.module, VerifyLevel::Thorough) : Error::success();
  }

private:
  cl::opt<bool> Wanted{"verify-each", cl::cat(checkingOptions()),
                       cl::desc("Verify the model after each pass")};
  cl::opt<bool> Analyses{"verify-analyses", cl::cat(checkingOptions()),
                         cl::desc("Compare the cached analyses with new ones after each rewrite")};
};

} // namespace

std::unique_ptr<Feature> createVerifyEach() { return std::make_unique<VerifyEach>(); }

} // namespace anf
