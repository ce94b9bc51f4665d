// Builds a pipeline of passes from text, and runs it.
#ifndef ANF_PASS_PASSMANAGER_H
#define ANF_PASS_PASSMANAGER_H

#include "anf/Pass/Instrumentation.h"

namespace anf {

class PassManager {
public:
  /// The registry must outlive the manager.
  explicit PassManager(const PassRegistry &registry);
  ~PassManager();

  /// Appends passes, such as `inline-partials,fixpoint(inline{budget=50},cse,dce)`. Options are
  /// separated by spaces or commas, and a value may be in quotes. `fixpoint{max=8}(...)` repeats
  /// until nothing changes.
  Error addPipeline(StringRef text);
  /// Appends one pass or named pipeline. `options` is what would go between its braces.
  Error addPass(StringRef name, StringRef options = {});

  bool empty() const;
  /// The pipeline as text that `addPipeline` reads, with named pipelines spelled out.
  std::string str() const;
  /// Whether any pass in the pipeline has the trait.
  bool anyPassHas(PassInfo::Trait trait) const;

  void addInstrumentation(std::unique_ptr<Instrumentation> instrumentation);
  /// Allows only the first `limit` rewrites, counted over the whole pipeline.
  void setRewriteLimit(uint64_t limit);
  /// Compares each cached analysis with a new one after every rewrite, and fails the pass if one is
  /// out of date. That takes quadratic time.
  void setVerifiesAnalyses(bool verifies);
  /// Where `PassContext::report` goes; standard error by default.
  void setReportStream(raw_ostream &stream);

  /// The module must be valid. An error names the pass at fault.
  Error run(Module &module);
  /// The rewrites made by the last `run`.
  uint64_t numRewrites() const;

private:
  struct State;
  std::unique_ptr<State> Impl;
};

} // namespace anf

#endif // ANF_PASS_PASSMANAGER_H
