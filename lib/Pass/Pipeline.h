// A pipeline as a tree of steps, and its text.
#ifndef ANF_LIB_PASS_PIPELINE_H
#define ANF_LIB_PASS_PIPELINE_H

#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Focus.h"

namespace anf {

inline constexpr llvm::StringLiteral FixpointName = "fixpoint";
bool isNameCharacter(char c);

/// A pass, or else a fixpoint over `body`.
struct PipelineStep {
  const PassInfo *info = nullptr;
  std::unique_ptr<Pass> pass;
  std::vector<PipelineStep> body;
  uint64_t maxRounds = 0;
  /// The step as a pipeline spells it.
  std::string text;
  /// The module's revision when the pass last ran and changed nothing.
  uint64_t idleRevision = 0;
  /// The nodes that the pass has added in all its runs, less those that it has removed.
  int64_t growth = 0;
  bool isRetired = false;
  /// The fewest nodes for which the rounds of a fixpoint are incremental; 0 if they never are.
  uint64_t incrementalFrom = 0;
  /// The pass has seen every edit from before this time.
  Focus::Time seenUntil = 0;
};
using Pipeline = std::vector<PipelineStep>;

/// These append to `pipeline`, and leave it as it was on an error.
Error parsePipeline(const PassRegistry &registry, StringRef text, Pipeline &pipeline);
Error parsePass(const PassRegistry &registry, StringRef name, StringRef options,
                Pipeline &pipeline);

std::string toString(const Pipeline &pipeline);

} // namespace anf

#endif // ANF_LIB_PASS_PIPELINE_H
