// --remarks: a line for each rewrite that was made, for each that was declined, and for each
// limit that was hit.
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
                       : remark.kind == Remark::Kind::Declined ? "declined"
                                                               : "limit";
    messages() << (run.info.name + ": " + what + " at " + describe(remark.where) + ": " +
                   remark.message + "\n")
                      .str();
  }

  void beforeStage(Stage stage) override {
    if (stage == Stage::Write && (!Only.getNumOccurrences() || Only == Remark::Kind::Limit))
      WhileWriting.emplace([this](const Limit &limit) {
        if (Reported.insert(limit.name).second)
          messages() << "writing: limit: " + limit.str() + "\n";
      });
  }
  Error finish(const Module *) override {
    WhileWriting.reset();
    return Error::success();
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
                 clEnumValN(Remark::Kind::Declined, "declined", "Those that were not"),
                 clEnumValN(Remark::Kind::Limit, "limits", "The limits that were hit"))};
  std::optional<LimitListener> WhileWriting;
  llvm::SmallPtrSet<const char *, 2> Reported;
};

} // namespace

std::unique_ptr<Feature> createRemarks() { return std::make_unique<Remarks>(); }

} // namespace anf
