#include "Feature.h"

#include "anf/Support/Escape.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Suggest.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>

namespace anf {

StringRef stageName(Stage stage) {
  return stage == Stage::Read ? "read" : stage == Stage::Verify ? "verify" : "write";
}

cl::OptionCategory &checkingOptions() {
  static cl::OptionCategory category("Options that check passes");
  return category;
}

cl::OptionCategory &reportingOptions() {
  static cl::OptionCategory category("Options that report, on standard error");
  return category;
}

Error checkPassNames(const cl::list<std::string> &flag, const PassRegistry &registry) {
  for (const std::string &name : flag) {
    const PassInfo *info = registry.find(name);
    if (name.empty() || (info && info->create))
      continue;
    if (info)
      return makeError("--" + flag.ArgStr + ": " + name + " is a pipeline; name its passes");
    SmallVector<StringRef> names;
    for (const PassInfo *known : registry.all())
      names.push_back(known->name);
    return makeError("--" + flag.ArgStr + ": there is no pass " + quote(name) +
                     suggest(name, names));
  }
  return Error::success();
}

/// Neither need exist yet.
static bool isSameFile(StringRef first, StringRef second) {
  auto resolved = [](StringRef path) {
    std::error_code ignored;
    return weakly_canonical(std::filesystem::absolute(path.str(), ignored), ignored);
  };
  return resolved(first) == resolved(second) || llvm::sys::fs::equivalent(first, second);
}

Error checkReportPath(const cl::opt<std::string> &flag, const Job &job) {
  StringRef path = flag;
  if (path.empty() || path == "-")
    return Error::success();
  ANF_CHECK(checkWritable(path));
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path))
    return Error::success();
  for (StringRef model : {job.input, job.output})
    if (isSameFile(path, model))
      return makeError("--" + flag.ArgStr + " would overwrite the model " + quote(model));
  return Error::success();
}

} // namespace anf
