// The passes and named pipelines that a driver offers.
#ifndef ANF_PASS_PASSREGISTRY_H
#define ANF_PASS_PASSREGISTRY_H

#include "anf/Pass/Pass.h"

namespace anf {

struct PassInfo {
  enum Trait : uint8_t {
    /// The model's inputs, outputs or weights mean something else afterwards, so it cannot be
    /// checked against the original.
    ChangesInterface = 1,
    /// Its purpose is a form that MindSpore may not run.
    Lowers = 2,
    /// It does nothing useful unless given options.
    NeedsOptions = 4,
    /// It takes weights that are never written for constants, so a checkpoint that is loaded
    /// later may not have its effect. The equivalence check allows that of no other pass.
    FreezesWeights = 8,
    /// It may give the model's inputs other types. If those are only more exact, it is checked
    /// against the original on such inputs.
    RetypesInputs = 16,
    /// Unless it reports a limit, a second run would change nothing, so a fixpoint may skip that.
    Settles = 32,
    /// It is known to leave a valid model, which is therefore not verified after each run of it.
    Trusted = 64,
    /// Another pass may take its name, as one that was written before it may have. Trusted
    /// pipelines then still mean this one.
    YieldsName = 128,
  };

  std::string name;
  std::string summary;
  /// A set of `Trait`s.
  unsigned traits = 0;
  /// Null for a named pipeline.
  std::function<std::unique_ptr<Pass>()> create;
  /// What a named pipeline stands for.
  std::string pipeline;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// A bad or clashing name does not stop the caller: it is kept for `takeErrors`.
class PassRegistry {
public:
  template <typename PassType> void add(StringRef name, StringRef summary, unsigned traits = 0) {
    add({name.str(), summary.str(), traits, [] { return std::make_unique<PassType>(); }, {}});
  }
  /// A pass that is one function, and has no options.
  void addFunction(StringRef name, StringRef summary, std::function<Error(PassContext &)> run,
                   unsigned traits = 0);
  /// Likewise, for one that cannot fail.
  void addFunction(StringRef name, StringRef summary, void (&edit)(Rewriter &),
                   unsigned traits = 0);
  /// A pass that applies patterns until none matches.
  void addPatterns(StringRef name, StringRef summary, std::vector<Pattern> patterns,
                   unsigned traits = 0);
  void addRewrite(StringRef name, StringRef summary, Root root,
                  std::function<Outcome(CNode &, Rewriter &)> rewrite, unsigned traits = 0) {
    addPatterns(name, summary, {{std::move(root), std::move(rewrite)}}, traits);
  }
  /// A name for a pipeline of passes that are registered by the time it is used.
  void addPipeline(StringRef name, StringRef summary, StringRef pipeline, unsigned traits = 0);
  void add(PassInfo info);

  /// What went wrong in the registrations since the last call.
  Error takeErrors();

  const PassInfo *find(StringRef name) const;
  /// The pass that gave up this name, if one did; otherwise as `find`.
  const PassInfo *findOriginal(StringRef name) const;
  /// Sorted by name.
  std::vector<const PassInfo *> all() const;

private:
  std::map<std::string, PassInfo, std::less<>> Passes, Displaced;
  std::vector<std::string> Problems;
};

} // namespace anf

#endif // ANF_PASS_PASSREGISTRY_H
