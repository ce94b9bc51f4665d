// anf-gen: writes a random program, or a large dump of a known shape.
#include "anf/Formats/ModelFile.h"
#include "anf/Generate/RandomProgram.h"
#include "anf/Generate/Shapes.h"
#include "anf/Support/Tool.h"

using namespace anf;
namespace cl = llvm::cl;

static constexpr unsigned DefaultShapeNodes = 10'000;
static constexpr unsigned MaxRandomNodes = 1'000'000;

int main(int argc, char **argv) {
  cl::cat options(toolOptions());
  cl::opt<bool> random("random", cl::desc("Write a random program"), options);
  cl::opt<uint64_t> seed("seed", cl::desc("Which random program"), cl::value_desc("N"), options);
  cl::opt<bool> runnable("runnable", cl::desc("Only forms that MindSpore runs correctly"), options);
  cl::opt<bool> noRandom("no-random-ops", cl::desc("No operators such as Dropout"), options);
  cl::opt<bool> noEffects("no-effects",
                          cl::desc("No tokens, Load, Assign, Print or random operators"), options);
  cl::opt<bool> noWrites("no-writes-in-place", options,
                         cl::desc("No views, fused kernels, or writes to anything but weights"));
  cl::opt<const DumpShape *> shape("shape", cl::desc("Write a dump of this shape:"), options);
  for (const DumpShape &known : dumpShapes())
    shape.getParser().addLiteralOption(known.name, &known, known.summary);
  cl::opt<bool> floats("floats", cl::desc("Make the shape compute on f32, for --grad"), options);
  cl::opt<unsigned> nodes("nodes", cl::value_desc("N"), options,
                          cl::desc("About how many nodes (default: 10000 for a shape; "
                                   "for a random program, as the seed decides)"));
  cl::opt<std::string> output("o", cl::desc("The file to write (default: standard output)"),
                              cl::value_desc("file"), cl::init("-"), options);
  cl::opt<Format> emit("emit", cl::desc("The format (default: by the output's extension):"),
                       options,
                       cl::values(clEnumValN(Format::MindIR, "mindir", "MindIR"),
                                  clEnumValN(Format::Text, "text", "The text form"),
                                  clEnumValN(Format::Brief, "brief", "Text for reading")));
  if (!parseCommandLine(argc, argv, "Generates MindIR models to test and measure passes on\n"))
    return 1;
  if (random == (shape != nullptr))
    return reportError(makeError("give one of --random and --shape"));
  for (cl::Option *option :
       std::initializer_list<cl::Option *>{&seed, &runnable, &noRandom, &noEffects, &noWrites})
    if (!random && option->getNumOccurrences())
      return reportError(makeError("--" + option->ArgStr + " goes only with --random"));
  if (random && floats)
    return reportError(makeError("--floats goes only with --shape"));
  if (nodes.getNumOccurrences() && nodes == 0)
    return reportError(makeError("--nodes must be at least 1"));
  if (random && nodes > MaxRandomNodes)
    return reportError(
        makeError("a random program has at most " + Twine(MaxRandomNodes) + " nodes"));

  Expected<std::unique_ptr<Module>> module =
      random ? generateRandomProgram({.seed = seed,
                                      .nodes = nodes,
                                      .runnable = runnable,
                                      .randomOperators = !noRandom,
                                      .effects = !noEffects,
                                      .writesInPlace = !noWrites})
             : generateShape(shape->name, nodes ? nodes : DefaultShapeNodes, floats);
  if (!module)
    return reportError(module.takeError());
  Format format = emit.getNumOccurrences() ? emit : formatForPath(output);
  warnOfMisleadingSuffix(output, format);
  if (Error error = writeModel(**module, output, format))
    return reportError(std::move(error));
  return 0;
}
