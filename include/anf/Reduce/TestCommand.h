// Runs a user's command on one model after another.
#ifndef ANF_REDUCE_TESTCOMMAND_H
#define ANF_REDUCE_TESTCOMMAND_H

#include "anf/Formats/ModelFile.h"

#include <chrono>
#include <csignal>

namespace anf {

/// How a command ended.
struct Ending {
  enum class Kind : uint8_t { Exit, Signal, Timeout };
  Kind kind = Kind::Exit;
  /// The exit status, or the number of the signal.
  int code = 0;

  bool operator==(const Ending &) const = default;
  /// Such as `exits with status 1`.
  std::string str() const;
};

/// While one of these exists, SIGINT, SIGTERM and SIGHUP do not end the process. They stop the
/// command instead, and make `run` fail.
class TestCommand {
public:
  using Seconds = std::chrono::duration<double>;

  struct Run {
    Ending ending;
    Seconds duration;
    /// Standard output and standard error together.
    std::unique_ptr<llvm::MemoryBuffer> output;
  };

  /// No shell is involved. The model's file name takes the place of each `{}` in the arguments,
  /// or else comes last. The file is in a folder of its own, which goes when this does.
  static Expected<std::unique_ptr<TestCommand>> create(std::vector<std::string> args,
                                                       Format format);
  TestCommand(const TestCommand &) = delete;
  TestCommand &operator=(const TestCommand &) = delete;
  ~TestCommand();

  /// Afterwards nothing is left of the command's process group.
  Expected<Run> run(const Module &module, Seconds timeout);
  /// The signal that made `run` fail, or 0.
  int interruption() const { return Interruption; }

private:
  TestCommand(std::string folder, Format format);
  Expected<pid_t> start();
  Ending await(pid_t child, Seconds timeout);

  std::string Folder;
  std::string ModelPath;
  std::string OutputPath;
  Format ModelFormat;
  std::vector<std::string> Args;
  sigset_t Awaited;
  sigset_t FormerlyBlocked;
  int Interruption = 0;
};

} // namespace anf

#endif // ANF_REDUCE_TESTCOMMAND_H
