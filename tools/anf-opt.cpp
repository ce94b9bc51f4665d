// anf-opt: reads a model, runs passes on it, and writes it.
#include "anf/Driver/OptMain.h"
#include "anf/Passes/Passes.h"

int main(int argc, char **argv) {
  anf::PassRegistry registry;
  anf::registerBuiltinPasses(registry);
  return anf::optMain(argc, argv, registry);
}
