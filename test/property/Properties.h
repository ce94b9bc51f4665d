// What must hold of any pipeline on any model.
#ifndef ANF_TEST_PROPERTY_PROPERTIES_H
#define ANF_TEST_PROPERTY_PROPERTIES_H

#include "anf/Pass/PassRegistry.h"

namespace anf::property {

struct Subject {
  /// Reads the model afresh, as anf-opt would.
  std::function<Expected<std::unique_ptr<Module>>()> read;
  /// Seeds the inputs and the paths.
  uint64_t seed = 0;
  /// A generated program must run, while a real model may lack kernels or input types.
  bool isGenerated = false;
};

struct Strictness {
  bool allowUndecided = false;
  /// Whether a second run of the pipeline must change nothing.
  bool idempotent = false;
  /// Whether to stop at the verifier and the equivalence check.
  bool equivalenceOnly = false;
  /// Likewise, with runs in the interpreter in place of the check.
  bool runsOnly = false;
  /// Whether to compare the cached analyses with new ones after each rewrite.
  bool verifiesAnalyses = true;
};

enum class Result : uint8_t {
  Unchanged,
  Changed,
  /// A pass gave an error that `isKnownRefusal`.
  Refused,
};

/// The error says which property failed, and how.
Expected<Result> checkPipeline(const PassRegistry &registry, StringRef pipeline,
                               const Subject &subject, Strictness strictness);

/// Whether the pass may give this error on a valid model.
bool isKnownRefusal(StringRef pass, StringRef message, bool isGenerated);

/// What `--verify-runnable` checks.
Error checkRunnable(const Module &module);

/// Checks that a model is the same after a trip through MindIR, and through text.
Error checkRoundTrips(const Module &module);

Expected<std::string> toMindIR(const Module &module);
Expected<std::unique_ptr<Module>> fromBytes(StringRef bytes);

/// Passes that each break one property, to show that it is checked.
void registerFaultyPasses(PassRegistry &registry);

} // namespace anf::property

#endif // ANF_TEST_PROPERTY_PROPERTIES_H
