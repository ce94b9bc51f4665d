// --reproducer: a folder with the model as the failing pass got it, and a script that runs that
// pass. It is written before each pass and removed afterwards, so it survives a crash or a kill.
#include "Feature.h"
#include "anf/IR/Verify.h"
#include "anf/Support/Escape.h"
#include "anf/Support/OutputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

#include <unistd.h>

namespace anf {

namespace fs = llvm::sys::fs;

static std::string quoteForShell(StringRef word) {
  auto isPlain = [](char c) { return llvm::isAlnum(c) || StringRef("-_=./").contains(c); };
  if (llvm::all_of(word, isPlain))
    return word.str();
  SmallVector<StringRef> parts;
  word.split(parts, '\'');
  return "'" + llvm::join(parts, "'\\''") + "'";
}

static std::string usableAnywhere(StringRef path) {
  llvm::SmallString<256> absolute = path;
  (void)fs::make_absolute(absolute);
  return std::string(absolute);
}

/// What to say if the process crashes now.
static std::string &crashMessage() {
  static std::string message;
  return message;
}

static void printCrashMessage(void *) {
  [[maybe_unused]] auto written =
      write(STDERR_FILENO, crashMessage().data(), crashMessage().size());
}

namespace {

class Reproducer final : public Feature {
public:
  bool isWanted() const override { return true; }

  Error start(const Job &) override {
    llvm::sys::AddSignalHandler(printCrashMessage, nullptr);
    // All that is in the folder will be removed, so it must be our own.
    if (!Folder.empty() && fs::exists(Folder))
      return makeError("--reproducer: " + Folder + " exists already");
    return Error::success();
  }

  Error beforePass(const PassRun &run) override {
    if (!Folder.empty())
      ANF_CHECK(save(run));
    crashMessage() = "\nThe crash was in the pass " + escape(run.text) + ". " +
                     (Folder.empty() ? "Add --reproducer=FOLDER to keep its input.\n"
                                     : "To repeat it, run " + scriptPath() + "\n");
    return Error::success();
  }

  Error afterPass(const PassRun &run) override {
    crashMessage().clear();
    // Only a valid module can be saved for the next pass.
    return Created && run.changed ? verify(run.module) : Error::success();
  }

  void passFailed(const PassRun &) override {
    crashMessage().clear();
    Failed = true;
  }

  /// The folder goes before anything is written, so that it takes no output with it.
  void beforeStage(Stage) override { removeFolder(); }

  Error finish(const Module *) override {
    if (Created && Failed)
      reportNote("to repeat the failure, run " + scriptPath());
    else
      removeFolder();
    return Error::success();
  }

private:
  void removeFolder() {
    if (std::exchange(Created, false))
      (void)fs::remove_directories(Folder);
  }

  std::string scriptPath() const { return Folder + "/run.sh"; }

  Error save(const PassRun &run) {
    if (!Created)
      if (std::error_code error =
              fs::create_directory(Folder, /*IgnoreExisting=*/false, fs::all_all))
        return makeError("cannot create " + Folder + ": " + error.message());
    Created = true;
    if (std::exchange(SavedRevision, run.module.revision()) != run.module.revision())
      ANF_CHECK(writeModel(run.module, Folder + "/input.mindir"));
    // A program without a folder is looked up on PATH.
    std::string program =
        TheJob->program.contains('/') ? usableAnywhere(TheJob->program) : TheJob->program.str();
    Error error = writeFile(scriptPath(), [&](raw_ostream &out) -> Error {
      out << "#!/bin/sh\n# Runs one pass of the pipeline " << escape(TheJob->manager.str())
          << "\nexec " << quoteForShell(program) << " \"$(dirname \"$0\")/input.mindir\"";
      for (const std::string &flag : flagsToRepeat(run))
        out << " \\\n  " << quoteForShell(flag);
      out << " \"$@\"\n";
      return Error::success();
    });
    if (!error)
      (void)fs::setPermissions(scriptPath(), fs::all_all & ~fs::perms(fs::getUmask()));
    return error;
  }

  std::vector<std::string> flagsToRepeat(const PassRun &run) const {
    std::vector<std::string> flags{"--passes=" + run.text.str(), "--verify-each",
                                   "--disable-output"};
    for (const auto &[name, value] : TheJob->flags) {
      uint64_t limit = 0;
      if (name == "load-pass-plugin")
        flags.push_back("--" + name + "=" + usableAnywhere(value.value_or("")));
      else if (name == "opt-bisect-limit" && llvm::to_integer(value.value_or(""), limit))
        flags.push_back("--" + name + "=" +
                        std::to_string(limit - std::min(limit, TheJob->manager.numRewrites())));
      else if (!TheJob->registry.find(name) &&
               (startsWith(name, "check-") || name == "allow-undecided"))
        flags.push_back("--" + name + (value ? "=" + *value : ""));
    }
    return flags;
  }

  cl::opt<std::string> Folder{"reproducer", cl::value_desc("folder"), cl::cat(checkingOptions()),
                              cl::desc("If a pass fails or crashes, leave its input and command")};
  uint64_t SavedRevision = 0;
  bool Created = false;
  bool Failed = false;
};

} // namespace

std::unique_ptr<Feature> createReproducer() { return std::make_unique<Reproducer>(); }

} // namespace anf
