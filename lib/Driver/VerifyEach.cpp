// --verify-each: blames an invalid model on the pass that made it.
#include "Feature.h"
#include "anf/IR/Verifier.h"

namespace anf {

namespace {

class VerifyEach final : public Feature {
public:
  bool isWanted() const override { return Wanted; }
  Error afterPass(const PassRun &run) override { return verify(run.module, VerifyLevel::Thorough); }

private:
  cl::opt<bool> Wanted{"verify-each", cl::cat(checkingOptions()),
                       cl::desc("Verify the model after each pass")};
};

} // namespace

std::unique_ptr<Feature> createVerifyEach() { return std::make_unique<VerifyEach>(); }

} // namespace anf
