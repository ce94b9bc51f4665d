// my-opt: all of anf-opt, with a pipeline of our own built in.
#include "anf/Driver/OptMain.h"
#include "anf/Passes/Passes.h"

int main(int argc, char **argv) {
  anf::PassRegistry registry;
  anf::registerBuiltinPasses(registry);
  registry.addPipeline("release", "What we run before a release", "fold-batchnorm,dce");
  return anf::optMain(argc, argv, registry);
}
