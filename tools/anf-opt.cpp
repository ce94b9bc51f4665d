// anf-opt: reads a model and writes it.
#include "anf/File/ModelFile.h"
#include "anf/File/Tool.h"

using namespace anf;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  cl::opt<std::string> input(cl::Positional, cl::desc("<model>"), cl::init("-"));
  cl::opt<std::string> output("o", cl::init("-"), cl::cat(toolOptions()));
  cl::opt<Format> emit("emit", cl::cat(toolOptions()),
                       cl::values(clEnumValN(Format::MindIR, "mindir", "MindIR"),
                                  clEnumValN(Format::Text, "text", "The text form"),
                                  clEnumValN(Format::Brief, "brief", "Text for reading")));
  if (!parseCommandLine(argc, argv, "Transforms MindIR models\n"))
    return 1;
  auto module = readModel(input);
  if (!module)
    return reportError(module.takeError());
  Format format = emit.getNumOccurrences() ? emit : formatForPath(output);
  if (Error error = writeModel(**module, output, format))
    return reportError(std::move(error));
  return 0;
}
