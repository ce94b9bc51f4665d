// Hooks into the running of a pipeline: for checks, printing, timing and remarks.
#ifndef ANF_PASS_INSTRUMENTATION_H
#define ANF_PASS_INSTRUMENTATION_H

#include "anf/Pass/PassRegistry.h"

namespace anf {

inline constexpr llvm::StringLiteral RepairsName = "(repairs)";

/// One run of one pass.
struct PassRun {
  const PassInfo &info;
  /// The pass with its options, as a pipeline would spell it.
  StringRef text;
  Module &module;

  // These are complete once the pass has ended.
  bool changed = false;
  /// In the order of their first use.
  std::vector<std::pair<StringRef, uint64_t>> counters = {};
  /// The caps and budgets that ended work early.
  std::vector<std::string> limits = {};
  /// In an incremental fixpoint: `keepingRunnable`'s repairs are left to a last run, which
  /// has the name `RepairsName`.
  bool awaitsRepairs = false;
};

struct Remark {
  enum class Kind : uint8_t {
    Applied,
    Declined,
    /// One of `allLimits` was hit: at the node that a pattern was offered, or else at the main
    /// graph.
    Limit,
  };
  Kind kind;
  /// It may have been erased, and still has its name.
  const Value &where;
  const Twine &message;
  /// For an applied rewrite, its number in the whole pipeline, from 1.
  uint64_t rewriteNumber;
};

/// Several are called in the order added before a pass, and in the reverse order after it. An
/// error ends the pipeline.
class Instrumentation {
public:
  virtual ~Instrumentation() = default;
  virtual Error beforePass(const PassRun &) { return Error::success(); }
  virtual Error afterPass(const PassRun &) { return Error::success(); }
  /// Called if the pass or any `afterPass` fails. The module may be invalid.
  virtual void passFailed(const PassRun &) {}

  /// Remarks cost time, so only those who ask get them.
  virtual bool wantsRemarks() const { return false; }
  virtual void remark(const PassRun &, const Remark &) {}
  /// A cap or a budget ended work early, in the named pass or in a `fixpoint`.
  virtual void reachedLimit(StringRef /*passName*/, StringRef /*limit*/) {}
};

} // namespace anf

#endif // ANF_PASS_INSTRUMENTATION_H
