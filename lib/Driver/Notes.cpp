// What the driver says unasked: that a budget ran out, or that MindSpore will refuse the output.
#include "Feature.h"
#include "Reports.h"
#include "anf/MindSpore/Runnable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace anf {

namespace {

class Notes final : public Feature {
public:
  bool isWanted() const override { return true; }

  void reachedLimit(StringRef passName, StringRef limit) override {
    reportWarning(passName + " " + limit);
  }

  Error beforePass(const PassRun &run) override {
    // A lowering is not to blame for a model that did not run before it.
    if (run.info.has(PassInfo::Lowers) && !WasRunnable)
      WasRunnable = !llvm::errorToBool(verifyRunnable(run.module));
    return Error::success();
  }

  Error afterPass(const PassRun &run) override {
    if (run.info.has(PassInfo::Lowers) && run.changed && WasRunnable)
      Lowerings.insert(run.info.name);
    HasFrozen |= run.changed && run.info.name == "freeze-weights";
    return Error::success();
  }

  Error finish(const Module *result) override {
    if (result && !Lowerings.empty())
      noteIfNotRunnable(*result);
    if (result && HasFrozen && !TheJob->output.empty() && TheJob->format == Format::MindIR)
      noteIfDoubled(*result);
    if (result && TheJob->format == Format::MindIR && messages().is_displayed())
      noteIfBadlyNamed(TheJob->output);
    return Error::success();
  }

private:
  void noteIfNotRunnable(const Module &module) const {
    if (Error error = verifyRunnable(module))
      reportNote("after " + llvm::join(Lowerings, ", ") + ", MindSpore cannot run the model: " +
                 StringRef(llvm::toString(std::move(error))).split('\n').first);
  }

  static void noteIfDoubled(const Module &module) {
    uint64_t bytes = 0;
    for (const Weight *weight : module.weights())
      bytes += weight->hasUses() ? 0 : weight->definition().data.bytes().size();
    if (bytes > 0)
      reportNote(
          "the output still has " + withCommas(bytes) +
          " bytes of weights that were frozen or are unused; --strip-unused-weights removes them");
  }

  static void noteIfBadlyNamed(StringRef path) {
    if (path != "-" && !endsWith(path, ".mindir") && llvm::sys::fs::is_regular_file(path))
      reportNote("mindspore.load will refuse " + path + ", as the name does not end in .mindir");
  }

  bool WasRunnable = false;
  bool HasFrozen = false;
  llvm::SetVector<StringRef> Lowerings;
};

} // namespace

std::unique_ptr<Feature> createNotes() { return std::make_unique<Notes>(); }

} // namespace anf
