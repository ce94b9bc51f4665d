// Starts the command, and waits for it, a timeout or an interrupt. LLVM's own ExecuteAndWait would
// not say which signal ended it, and on a timeout would leave a script's children running.
#include "anf/Reduce/TestCommand.h"

#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace anf {

using Clock = std::chrono::steady_clock;

std::string Ending::str() const {
  switch (kind) {
  case Kind::Exit:
    return "exits with status " + std::to_string(code);
  case Kind::Signal:
    return "is killed by signal " + std::to_string(code) + " (" + strsignal(code) + ")";
  case Kind::Timeout:
    return "times out";
  }
  llvm_unreachable("unknown kind of ending");
}

TestCommand::TestCommand(std::string folder, Format format)
    : Folder(std::move(folder)),
      // mindspore.load insists on its suffix.
      ModelPath(Folder + (format == Format::MindIR ? "/candidate.mindir" : "/candidate.anf")),
      OutputPath(Folder + "/output"), ModelFormat(format) {
  // If this were inherited as ignored, children would vanish without a status.
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&Awaited);
  for (int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP})
    sigaddset(&Awaited, signal);
  pthread_sigmask(SIG_BLOCK, &Awaited, &FormerlyBlocked);
}

TestCommand::~TestCommand() {
  // Nothing useful can be done about a temporary folder that will not go.
  std::ignore = llvm::sys::fs::remove_directories(Folder);
  pthread_sigmask(SIG_SETMASK, &FormerlyBlocked, nullptr);
}

Expected<std::unique_ptr<TestCommand>> TestCommand::create(std::vector<std::string> args,
                                                           Format format) {
  assert(!args.empty() && "there is no command");
  llvm::SmallString<128> folder;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("anf-reduce", folder))
    return makeError("cannot make a temporary folder: " + error.message());
  std::unique_ptr<TestCommand> command(new TestCommand(folder.str().str(), format));
  bool isNamed = false;
  for (std::string &arg : llvm::drop_begin(args)) {
    SmallVector<StringRef> pieces;
    StringRef(arg).split(pieces, "{}");
    isNamed |= pieces.size() > 1;
    arg = llvm::join(pieces, command->ModelPath);
  }
  if (!isNamed)
    args.push_back(command->ModelPath);
  command->Args = std::move(args);
  return command;
}

Expected<pid_t> TestCommand::start() {
  // The output of an earlier run may still be mapped, so the file is replaced and not truncated.
  unlink(OutputPath.c_str());
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, OutputPath.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &FormerlyBlocked);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<char *> argv(Args.size() + 1);
  llvm::transform(Args, argv.begin(), [](std::string &arg) { return arg.data(); });
  pid_t child = 0;
  int error = posix_spawnp(&child, argv[0], &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error)
    return makeError("cannot run " + quote(Args[0]) + ": " +
                     std::generic_category().message(error));
  return child;
}

Ending TestCommand::await(pid_t child, Seconds timeout) {
  Clock::time_point started = Clock::now();
  siginfo_t info{};
  // The child is not reaped yet, so that the number of its group cannot be given to another.
  while (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0) {
    double left = (timeout - (Clock::now() - started)).count();
    if (left <= 0 || Interruption)
      break;
    timespec wait{.tv_nsec = static_cast<long>(std::min(left, 0.5) * 1e9)};
    if (int signal = sigtimedwait(&Awaited, nullptr, &wait); signal > 0 && signal != SIGCHLD)
      Interruption = signal;
  }
  kill(-child, SIGKILL);
  waitpid(child, nullptr, 0);
  if (info.si_pid == 0)
    return {Ending::Kind::Timeout};
  return {info.si_code == CLD_EXITED ? Ending::Kind::Exit : Ending::Kind::Signal, info.si_status};
}

Expected<TestCommand::Run> TestCommand::run(const Module &module, Seconds timeout) {
  ANF_CHECK(writeModel(module, ModelPath, ModelFormat));
  Clock::time_point started = Clock::now();
  ANF_TRY(child, start());
  Ending ending = await(child, timeout);
  if (Interruption)
    return makeError("interrupted");
  Seconds duration = Clock::now() - started;
  auto output = llvm::MemoryBuffer::getFile(OutputPath, false, /*RequiresNullTerminator=*/false);
  if (!output)
    return makeError("cannot read " + OutputPath + ": " + output.getError().message());
  return Run{ending, duration, std::move(*output)};
}

} // namespace anf
