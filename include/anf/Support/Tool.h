// What the command-line tools have in common.
#ifndef ANF_SUPPORT_TOOL_H
#define ANF_SUPPORT_TOOL_H

#include "anf/Support/LLVM.h"

#include "llvm/Support/CommandLine.h"

namespace anf {

/// The category of the options that `--help` shows.
llvm::cl::OptionCategory &toolOptions();

/// Installs the signal handlers that remove unfinished output, and parses the command line. It
/// answers `--help` and `--version` itself. Returns false after reporting a mistake. From then
/// on, running out of memory or losing a mapped input ends the process with `failureCode`.
bool parseCommandLine(int argc, const char *const *argv, StringRef overview, int failureCode = 1);

/// For messages that come before `parseCommandLine`.
void nameTool(StringRef argv0);

/// Standard error, for use in a tool that may be showing a status.
raw_ostream &messages();
/// Shows one line on the terminal, until the next status or message; an empty one erases it. Any
/// thread may call this.
void showStatus(const Twine &status);

/// Prints `tool: error: message` to standard error, and returns `exitCode`. If the reader of
/// standard output has gone, it prints nothing and returns 141.
int reportError(Error error, int exitCode = 1);
void reportWarning(const Twine &message);

/// For a program that runs kernels: keeps freed memory for reuse. Otherwise each large tensor's
/// pages are mapped and faulted in anew, which takes longer than most kernels do.
void keepFreedMemory();
void reportNote(const Twine &message);

} // namespace anf

#endif // ANF_SUPPORT_TOOL_H
