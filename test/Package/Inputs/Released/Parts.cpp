// Calls functions that have moved between libraries, and links only those that first held them.
#include "anf/Eval/Equivalence.h"
#include "anf/File/ModelFile.h"
#include "anf/IR/Verifier.h"
#include "anf/Rewrite/DeadArguments.h"
#include "anf/Rewrite/Lowering.h"

int main(int, char **argv) {
  llvm::ExitOnError check;
  auto original = check(anf::readModel(argv[1]));
  auto module = check(anf::readModel(argv[1]));
  anf::AnalysisCache analyses(*module);
  anf::Rewriter rewriter(analyses);
  anf::removeDeadArguments(rewriter);
  anf::createPartialCNodes(rewriter);
  check(anf::verifyRunnable(*original));
  return anf::checkEquivalence(*original, *module).verdict == anf::Verdict::Equivalent ? 0 : 1;
}
