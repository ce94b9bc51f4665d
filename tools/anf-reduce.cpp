// anf-reduce: shrinks a model while a command still fails on it.
#include "anf/Formats/Text/Printer.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Reduce/Reduce.h"
#include "anf/Reduce/TestCommand.h"
#include "anf/Support/Escape.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace anf;
namespace cl = llvm::cl;
using Seconds = TestCommand::Seconds;

namespace {

struct Options {
  cl::cat category{toolOptions()};
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("<model>")};
  cl::list<std::string> command{cl::Positional, cl::OneOrMore, cl::desc("-- <command> <argument>")};
  cl::opt<std::string> output{"o", cl::init("-"), cl::value_desc("file"), category,
                              cl::desc("Where to keep the best model so far: text for .anf, "
                                       "otherwise MindIR (default: standard output, at the end)")};
  cl::opt<std::string> match{"match", cl::value_desc("regex"), category,
                             cl::desc("The command's output must also match this")};
  cl::opt<int> exitCode{"exit-code", cl::value_desc("N"), category,
                        cl::desc("The command must exit with this status, which may be 0 "
                                 "(default: it must end as it does on the input)")};
  cl::opt<bool> anyFailure{"any-failure", category,
                           cl::desc("Accept any nonzero status, and any signal")};
  cl::opt<double> timeout{"timeout", cl::value_desc("seconds"), category,
                          cl::desc("Stop each run after this long (default: ten times what the "
                                   "input takes, and at least 2)")};
  cl::opt<bool> runnable{"runnable", category,
                         cl::desc("Try only candidates of a form that MindSpore runs")};
  cl::opt<bool> textCandidates{"text-candidates", category,
                               cl::desc("Give the command .anf files, not .mindir files")};
  cl::opt<bool> quiet{"quiet", cl::desc("Do not report progress"), category};
};

class Reduction {
public:
  Reduction(const Options &options, TestCommand &command)
      : Given(options), Command(command), Pattern(options.match, llvm::Regex::Newline) {}
  Error run(std::unique_ptr<Module> &module);

private:
  Error learnFailure(const Module &module);
  bool isWanted(const Ending &ending) const;
  bool matches(const TestCommand::Run &run) const {
    return Given.match.empty() || Pattern.match(run.output->getBuffer());
  }
  Expected<bool> stillFails(const Module &candidate);
  Error writeResult(const Module &module);

  const Options &Given;
  TestCommand &Command;
  llvm::Regex Pattern;
  Ending Wanted;
  Seconds Timeout{};
  size_t NumRuns = 1;
};

} // namespace

static std::string describeSize(const Module &module) {
  auto count = [](size_t number, StringRef noun) {
    return (Twine(number) + " " + noun + (number == 1 ? "" : "s")).str();
  };
  return count(module.numNodes(), "node") + ", " + count(module.numGraphs(), "graph") + ", " +
         count(module.weights().size(), "weight");
}

bool Reduction::isWanted(const Ending &ending) const {
  return ending == Wanted ||
         (Given.anyFailure && ending != Ending() && ending.kind != Ending::Kind::Timeout);
}

Error Reduction::learnFailure(const Module &module) {
  if (std::string problem; !Given.match.empty() && !Pattern.isValid(problem))
    return makeError("--match=" + quote(Given.match) + ": " + problem);
  if (Error error = Given.runnable ? verifyRunnable(module) : Error::success())
    return makeError(Given.input + ": --runnable needs a runnable input, but " +
                     llvm::toString(std::move(error)));
  Timeout = Given.timeout > 0 ? Seconds(Given.timeout) : Seconds::max();
  ANF_TRY(run, Command.run(module, Timeout));
  if (Given.timeout == 0)
    Timeout = std::max(10 * run.duration, Seconds(2));

  Wanted = Given.exitCode.getNumOccurrences() ? Ending{.code = Given.exitCode} : run.ending;
  std::string how = Given.input + ": the command " + run.ending.str();
  if (run.ending != Wanted)
    return makeError(how + ", not with status " + Twine(Wanted.code));
  if (!matches(run))
    return makeError(how + ", but its output does not match; it starts " +
                     quote(run.output->getBuffer().take_front(1000)));
  if (Wanted == Ending() && !Given.exitCode.getNumOccurrences() && Given.match.empty())
    return makeError(how + ", so there is no failure to keep");
  if (!Given.quiet)
    reportNote(how + " (" + describeSize(module) + ")");
  return Error::success();
}

Expected<bool> Reduction::stillFails(const Module &candidate) {
  if (Given.runnable && llvm::errorToBool(verifyRunnable(candidate)))
    return false;
  ++NumRuns;
  ANF_TRY(run, Command.run(candidate, Timeout));
  return isWanted(run.ending) && matches(run);
}

/// Brief text leaves things out, so it is written only if what it says still fails.
Error Reduction::writeResult(const Module &module) {
  if (formatForPath(Given.output) == Format::Text && !Command.interruption()) {
    std::string brief;
    llvm::raw_string_ostream stream(brief);
    printText(module, stream, {.brief = true});
    auto reread = llvm::expectedToOptional(readModel(llvm::MemoryBuffer::getMemBuffer(brief)));
    if (auto fails = reread ? llvm::expectedToOptional(stillFails(**reread)) : false;
        fails && *fails)
      return writeModel(module, Given.output, Format::Brief);
  }
  return writeModel(module, Given.output);
}

Error Reduction::run(std::unique_ptr<Module> &module) {
  // A bad path should not come to light only after an hour's work.
  bool savesProgress = false;
  if (auto file = OutputFile::open(Given.output))
    savesProgress = !(*file)->destination().empty();
  else
    return file.takeError();
  ANF_CHECK(learnFailure(*module));

  Error stopped = reduce(module, [&](const Module &candidate, StringRef step) -> Expected<bool> {
    Expected<bool> fails = stillFails(candidate);
    if (!fails || !*fails)
      return fails;
    ANF_CHECK(savesProgress ? writeModel(candidate, Given.output) : Error::success());
    if (!Given.quiet)
      reportNote(step + ": " + describeSize(candidate));
    return true;
  });
  if (Error error = writeResult(*module))
    return llvm::joinErrors(std::move(stopped), std::move(error));
  if (!Given.quiet)
    reportNote("wrote " + describeSize(*module) + " after " + Twine(NumRuns) + " runs");
  return stopped;
}

int main(int argc, char **argv) {
  Options options;
  if (!parseCommandLine(
          argc, argv,
          "Shrinks a model while a command still fails on it\n\n"
          "  The command gets each candidate's file name in place of {}, or last:\n"
          "    anf-reduce big.mindir -o small.anf -- anf-opt {} --dce -o /dev/null\n"))
    return 1;
  if (options.timeout.getNumOccurrences() && !(options.timeout > 0))
    return reportError(makeError("--timeout must be more than 0"));
  if (options.anyFailure && options.exitCode.getNumOccurrences())
    return reportError(makeError("give only one of --any-failure and --exit-code"));
  if (options.output != "-" && llvm::sys::fs::equivalent(options.input, options.output))
    return reportError(makeError(options.output + ": the output would replace the input"));

  Expected<std::unique_ptr<Module>> module = readModel(options.input);
  if (!module)
    return reportError(module.takeError());
  auto command =
      TestCommand::create(options.command, options.textCandidates ? Format::Text : Format::MindIR);
  if (!command)
    return reportError(command.takeError());
  if (Error error = Reduction(options, **command).run(*module)) {
    int signal = (*command)->interruption();
    return reportError(std::move(error), signal ? 128 + signal : 1);
  }
  return 0;
}
