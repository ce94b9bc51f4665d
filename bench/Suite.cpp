// anf-bench: nodes a second for reading, verifying, writing, printing, parsing and each pass.
#include "anf/Driver/PluginFlag.h"
#include "anf/Formats/MindIR/Reader.h"
#include "anf/Formats/MindIR/Writer.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Formats/Text/Parser.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/Generate/Shapes.h"
#include "anf/IR/Verify.h"
#include "anf/Pass/PassManager.h"
#include "anf/Passes/Passes.h"
#include "anf/Support/Threads.h"
#include "anf/Support/Tool.h"

#include "llvm/Support/Path.h"

#include <benchmark/benchmark.h>

#include <chrono>

using namespace anf;
namespace cl = llvm::cl;

namespace {

/// A model as the bytes of a file, so that each iteration starts from a module as it is read, with
/// nothing decoded yet.
struct Dump {
  std::string name;
  std::string bytes;
  size_t numNodes = 0;

  Expected<std::unique_ptr<Module>> read() const {
    return readMindIR(llvm::MemoryBuffer::getMemBuffer(bytes, name));
  }
};

/// One iteration: `module` is fresh, and only what goes through `timed` counts.
using Timer = function_ref<Error(function_ref<Error()>)>;
using Work = std::function<Error(const Dump &dump, Module &module, Timer timed)>;

/// Copies what is written, as a write to a file does, and then forgets it.
class Sink : public raw_ostream {
public:
  Sink() { SetBufferSize(1 << 20); }
  ~Sink() override { flush(); }

private:
  void write_impl(const char *, size_t size) override { Position += size; }
  uint64_t current_pos() const override { return Position; }
  uint64_t Position = 0;
};

struct Suite {
  void add(const std::string &name, const Dump &dump, Work work);
  void addStages(const Dump &dump);
  void addPipeline(const std::string &name, const std::string &pipeline, const Dump &dump);

  const PassRegistry &registry;
  unsigned iterations;
  bool failed = false;
};

} // namespace

void Suite::add(const std::string &name, const Dump &dump, Work work) {
  // Many a good model has no gradient, such as a training step.
  bool mayRefuse = name == "pass/grad";
  auto body = [this, &dump, mayRefuse, work = std::move(work)](benchmark::State &state) {
    auto timed = [&](function_ref<Error()> measured) {
      auto start = std::chrono::steady_clock::now();
      Error error = measured();
      state.SetIterationTime(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      return error;
    };
    while (state.KeepRunning()) {
      Expected<std::unique_ptr<Module>> module = dump.read();
      if (Error error = module ? work(dump, **module, timed) : module.takeError()) {
        failed |= !mayRefuse;
        state.SkipWithError(llvm::toString(std::move(error)).c_str());
        return;
      }
      state.counters["nodes_left"] = static_cast<double>((*module)->numNodes());
    }
    state.counters["nodes"] = benchmark::Counter(static_cast<double>(dump.numNodes),
                                                 benchmark::Counter::kIsIterationInvariantRate);
  };
  // A fixed count, since the untimed reading may take far longer than a pass does.
  benchmark::RegisterBenchmark((name + "/" + dump.name).c_str(), body)
      ->Iterations(iterations)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

void Suite::addStages(const Dump &dump) {
  add("read", dump, [](const Dump &source, Module &, Timer timed) {
    std::unique_ptr<Module> result;
    return timed([&] { return source.read().moveInto(result); });
  });
  add("verify", dump, [](const Dump &, Module &module, Timer timed) {
    return timed([&] { return verify(module); });
  });
  add("write", dump, [](const Dump &, Module &module, Timer timed) {
    Sink sink;
    return timed([&] { return writeMindIR(module, sink); });
  });
  add("print", dump, [](const Dump &, Module &module, Timer timed) {
    Sink sink;
    return timed([&]() -> Error {
      printText(module, sink);
      return Error::success();
    });
  });
  add("parse", dump, [](const Dump &source, Module &module, Timer timed) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    printText(module, stream);
    std::unique_ptr<Module> result;
    return timed([&] { return parseText({stream.str(), source.name}).moveInto(result); });
  });
}

void Suite::addPipeline(const std::string &name, const std::string &pipeline, const Dump &dump) {
  add(name, dump, [this, pipeline](const Dump &, Module &module, Timer timed) -> Error {
    PassManager passes(registry);
    passes.setReportStream(llvm::nulls());
    ANF_CHECK(passes.addPipeline(pipeline));
    return timed([&] { return passes.run(module); });
  });
}

static Error addDump(std::vector<Dump> &dumps, StringRef name,
                     Expected<std::unique_ptr<Module>> module) {
  if (!module)
    return module.takeError();
  dumps.push_back({.name = name.str(), .numNodes = (*module)->numNodes()});
  llvm::raw_string_ostream stream(dumps.back().bytes);
  return writeMindIR(**module, stream);
}

int main(int argc, char **argv) {
  cl::cat options(toolOptions());
  cl::list<std::string> inputs(cl::Positional, cl::desc("<models>"));
  cl::list<std::string> shapes(
      "shape", cl::CommaSeparated, cl::value_desc("names"), options,
      cl::desc("Dumps of anf-gen (default: closures, unless given models)"));
  cl::opt<unsigned> nodes("nodes", cl::init(100'000), cl::desc("The size of those dumps"), options);
  cl::list<std::string> pipelines("pipeline", cl::value_desc("passes"), options,
                                  cl::desc("Measure this pipeline, in place of each pass"));
  cl::opt<unsigned> iterations("iterations", cl::init(5), cl::desc("Runs to average"), options);
  cl::opt<unsigned> threads("threads", cl::desc("The most threads to use"), options);
  cl::opt<bool> list("list", cl::desc("List the shapes and the passes, and exit"), options);
  PassRegistry registry;
  registerBuiltinPasses(registry);
  if (Error error = loadRequestedPlugins(argc, argv, registry))
    return reportError(std::move(error));
  // Google Benchmark would answer --help itself, with just its own flags.
  if (llvm::none_of(llvm::make_range(argv, argv + argc),
                    [](StringRef arg) { return arg == "--help"; }))
    benchmark::Initialize(&argc, argv);
  if (!parseCommandLine(
          argc, argv,
          "Measures each stage and each pass, in nodes a second\n\n"
          "  Google Benchmark's flags work too, such as --benchmark_filter=pass/dce\n"))
    return 1;
  if (iterations == 0)
    return reportError(makeError("--iterations must be at least 1"));
  setThreadLimit(threads);

  std::vector<const PassInfo *> passes = registry.all();
  std::erase_if(passes, [](const PassInfo *pass) { return pass->has(PassInfo::NeedsOptions); });
  if (list) {
    for (const DumpShape &shape : dumpShapes())
      llvm::outs() << "shape " << shape.name << "\n";
    for (const PassInfo *pass : passes)
      llvm::outs() << "pass " << pass->name << "\n";
    return 0;
  }
  for (const std::string &pipeline : pipelines)
    if (Error error = PassManager(registry).addPipeline(pipeline))
      return reportError(std::move(error));

  std::vector<Dump> dumps;
  if (inputs.empty() && shapes.empty())
    shapes.push_back("closures");
  for (const std::string &shape : shapes)
    if (Error error = addDump(dumps, shape, generateShape(shape, nodes, /*floats=*/true)))
      return reportError(std::move(error));
  for (const std::string &input : inputs)
    if (Error error = addDump(dumps, llvm::sys::path::filename(input), readModel(input)))
      return reportError(std::move(error));

  Suite suite{registry, iterations};
  for (const Dump &dump : dumps) {
    suite.addStages(dump);
    for (const std::string &pipeline : pipelines)
      suite.addPipeline("pipeline/" + pipeline, pipeline, dump);
    if (!pipelines.empty())
      continue;
    for (const PassInfo *pass : passes)
      suite.addPipeline("pass/" + pass->name, pass->name, dump);
  }
  size_t numRun = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return suite.failed || numRun == 0 ? 1 : 0;
}
