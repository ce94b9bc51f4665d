// --opt-bisect-limit: stops rewriting after so many rewrites, and names the last one.
#include "Feature.h"
#include "anf/IR/Layout.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace anf {

namespace {

class Bisection final : public Feature {
public:
  bool isWanted() const override { return Limit.getNumOccurrences(); }
  bool wantsRemarks() const override { return true; }

  Error start(const Job &job) override {
    if (Limit < -1)
      return makeError("--opt-bisect-limit needs a number of rewrites, or -1 for all");
    if (Limit >= 0)
      job.manager.setRewriteLimit(Limit);
    return Error::success();
  }

  Error beforePass(const PassRun &) override {
    RewritesBefore = TheJob->manager.numRewrites();
    return Error::success();
  }

  Error afterPass(const PassRun &run) override {
    if (run.changed && run.info.name != RepairsName &&
        TheJob->manager.numRewrites() == RewritesBefore && Warned.insert(&run.info).second)
      reportWarning("pass " + run.info.name +
                    " changed the model and reported no rewrite, so --opt-bisect-limit does not "
                    "count it; see Rewriter::mayRewrite");
    return Error::success();
  }

  void remark(const PassRun &run, const Remark &remark) override {
    if (remark.kind == Remark::Kind::Applied && remark.rewriteNumber == uint64_t(Limit))
      Last = (run.info.name + " at " + describe(remark.where) + ": " + remark.message).str();
  }

  Error finish(const Module *) override {
    if (Last.empty())
      reportNote("rewrites made: " + Twine(TheJob->manager.numRewrites()));
    else
      reportNote("rewrite " + Twine(Limit) + ", the last allowed, is by " + Last);
    return Error::success();
  }

private:
  cl::opt<int64_t> Limit{"opt-bisect-limit", cl::value_desc("number"), cl::cat(checkingOptions()),
                         cl::desc("Make only so many rewrites; -1 counts them all")};
  std::string Last;
  uint64_t RewritesBefore = 0;
  llvm::SmallPtrSet<const PassInfo *, 4> Warned;
};

} // namespace

std::unique_ptr<Feature> createBisection() { return std::make_unique<Bisection>(); }

} // namespace anf
