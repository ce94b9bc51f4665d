// embed INPUT PIPELINE OUTPUT: optimises a model from inside another program.
#include "anf/Formats/ModelFile.h"
#include "anf/Pass/PassManager.h"
#include "anf/Passes/Passes.h"

int main(int argc, char **argv) {
  llvm::ExitOnError check("embed: ");
  if (argc != 4)
    check(anf::makeError("usage: embed INPUT PIPELINE OUTPUT"));

  anf::PassRegistry registry;
  anf::registerBuiltinPasses(registry);
  anf::PassManager manager(registry);
  check(manager.addPipeline(argv[2]));

  std::unique_ptr<anf::Module> module = check(anf::readModel(argv[1]));
  check(manager.run(*module));
  check(anf::writeModel(*module, argv[3]));
  llvm::outs() << manager.numRewrites() << " rewrites\n";
}
