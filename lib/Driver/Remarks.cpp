// --remarks: a line for each rewrite that was made, and for each that was declined.
#include "Feature.h"
#include "anf/IR/Layout.h"

namespace anf {

namespace {

class Remarks final : public Feature {
public:
  bool isWanted() const override { return !Passes.empty() || Only.getNumOccurrences(); }
  bool wantsRemarks() const override { return true; }
  Error start(const Job &job) override { return checkPassNames(Passes, job.registry); }

  void remark(const PassRun &run, const Remark &remark) override {
    if ((Only.getNumOccurrences() && remark.kind != Only) || !isChosen(run.info.name))
      return;
    std::string what = remark.kind == Remark::Kind::Applied
                           ? "rewrite " + std::to_string(remark.rewriteNumber)
                           : "declined";
    messages() << (run.info.name + ": " + what + " at " + describe(remark.where) + ": " +
                   remark.message + "\n")
                      .str();
  }

private:
  bool isChosen(const std::string &pass) const {
    return Passes.empty() || llvm::is_contained(Passes, "") || llvm::is_contained(Passes, pass);
  }

  cl::list<std::string> Passes{"remarks",
                               cl::ValueOptional,
                               cl::CommaSeparated,
                               cl::value_desc("passes"),
                               cl::cat(reportingOptions()),
                               cl::desc("Say which rewrites were made, and why others were not")};
  cl::opt<Remark::Kind> Only{
      "remarks-only", cl::cat(reportingOptions()), cl::desc("Give one kind of remark"),
      cl::values(clEnumValN(Remark::Kind::Applied, "applied", "Rewrites that were made"),
                 clEnumValN(Remark::Kind::Declined, "declined", "Those that were not"))};
};

} // namespace

std::unique_ptr<Feature> createRemarks() { return std::make_unique<Remarks>(); }

} // namespace anf
