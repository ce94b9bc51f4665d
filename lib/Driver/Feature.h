// What anf-opt does beside reading, running passes and writing is a list of features, each in a
// file of its own with its flags.
#ifndef ANF_LIB_DRIVER_FEATURE_H
#define ANF_LIB_DRIVER_FEATURE_H

#include "TypedFlags.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Pass/PassManager.h"
#include "anf/Support/Tool.h"

namespace anf {

namespace cl = llvm::cl;

/// One run of the driver, as the command line describes it.
struct Job {
  const PassRegistry &registry;
  PassManager &manager;
  StringRef program;
  ArrayRef<TypedFlag> flags;
  StringRef input;
  /// Empty if nothing is written.
  StringRef output;
  Format format;
  /// A line for each check that passed, which `--summary` prints.
  mutable std::vector<std::string> passedChecks = {};
};

/// The work that is not a pass.
enum class Stage : uint8_t { Read, Verify, Write };
StringRef stageName(Stage stage);

/// Its flags are its members, so it is created before the command line is parsed.
class Feature : public Instrumentation {
public:
  /// A feature that is not wanted gets no other call.
  virtual bool isWanted() const = 0;
  virtual Error start(const Job &) { return Error::success(); }
  /// Stages are ordered as passes are, and only one that succeeds has an `afterStage`.
  virtual void beforeStage(Stage) {}
  virtual void afterStage(Stage, const Module &) {}
  /// Called at the end, in the reverse order. `result` is null after a failure.
  virtual Error finish(const Module * /*result*/) { return Error::success(); }

  /// Set before `start`. It lasts until `finish` has returned.
  const Job *TheJob = nullptr;
};

/// The sections of `--help`.
cl::OptionCategory &checkingOptions();
cl::OptionCategory &reportingOptions();

/// Fails, with a suggestion, unless each value of the flag names a pass.
Error checkPassNames(const cl::list<std::string> &flag, const PassRegistry &registry);

/// Fails if the report that the flag names cannot be written, or would replace a model.
Error checkReportPath(const cl::opt<std::string> &flag, const Job &job);

std::unique_ptr<Feature> createBisection();
std::unique_ptr<Feature> createEquivalenceCheck();
std::unique_ptr<Feature> createNotes();
std::unique_ptr<Feature> createPrinting();
std::unique_ptr<Feature> createProgress();
std::unique_ptr<Feature> createRemarks();
std::unique_ptr<Feature> createReproducer();
std::unique_ptr<Feature> createStatistics();
std::unique_ptr<Feature> createSummary();
std::unique_ptr<Feature> createTiming();
std::unique_ptr<Feature> createTrace();
std::unique_ptr<Feature> createVerifyEach();

} // namespace anf

#endif // ANF_LIB_DRIVER_FEATURE_H
