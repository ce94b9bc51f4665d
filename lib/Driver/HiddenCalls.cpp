#include "HiddenCalls.h"

#include "anf/Analysis/Callees.h"
#include "anf/Formats/ModelFile.h"
#include "anf/IR/Verify.h"

#include "llvm/Support/FileSystem.h"

namespace anf {

/// The verifier looks through one choice and one Partial, in the call's own graph.
static bool hasHiddenCallee(Graph &graph) {
  auto isPlain = [&](Value *callee) {
    return isa<Graph>(callee) || (callee->graph() == &graph && PartialView::match(callee));
  };
  return llvm::any_of(graph.nodes(), [&](CNode &node) {
    if (auto partial = PartialView::match(&node))
      return !isa<Graph>(partial->target());
    Value *callee = calledValue(node);
    if (!callee || isPlain(callee))
      return false;
    auto choice = callee->graph() == &graph ? ChoiceView::match(callee) : std::nullopt;
    return !choice || !llvm::all_of(choice->arms(), isPlain);
  });
}

/// The input is read again, so that a run which succeeds pays nothing. A pipe cannot be.
static bool mayHideBadCall(StringRef input) {
  if (input == "-" || !llvm::sys::fs::is_regular_file(input))
    return true;
  Expected<std::unique_ptr<Module>> module = readModel(input);
  return !llvm::errorToBool(module.takeError()) &&
         llvm::any_of((*module)->graphs(), hasHiddenCallee);
}

Error blameHiddenCall(Error failure, const Module &result, StringRef input) {
  Error problems = verify(result);
  if (!problems.isA<BadCalls>() || !mayHideBadCall(input)) {
    llvm::consumeError(std::move(problems));
    return failure;
  }
  llvm::consumeError(std::move(failure));
  return withContext((input == "-" ? "<stdin>" : input) +
                         ": a call through a function value is wrong, as the passes have shown",
                     std::move(problems));
}

} // namespace anf
