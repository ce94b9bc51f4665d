#include "DataFile.h"

#include "anf/Support/MappedFile.h"
#include "anf/Support/SignalBlock.h"

#include "llvm/Support/FileSystem.h"

namespace anf {

namespace fs = llvm::sys::fs;

Error checkDataFile(StringRef path, const OutputFile &model) {
  const char *cause =
      isMapped(path) && !isMapped(model.destination()) ? "the input has its weights there"
      // Other models may share what a link leads to, and no reader should follow one.
      : fs::is_symlink_file(path)                      ? "it is reached through a link"
      : fs::exists(path) && !fs::is_regular_file(path) ? "it is not a regular file"
                                                       : nullptr;
  return cause ? makeError("cannot write " + path + ": " + cause + "; give the output another name")
               : Error::success();
}

Error commitTogether(OutputFile &data, OutputFile &model) {
  ANF_CHECK(data.close());
  ANF_CHECK(model.close());
  SignalBlock untilDone;
  std::string path = data.destination().str(), earlier = path + ".earlier";
  bool hadEarlier = !fs::rename(path, earlier);
  Error error = data.commit();
  if (!error)
    error = model.commit();
  if (!error && hadEarlier)
    (void)fs::remove(earlier);
  else if (error && hadEarlier)
    (void)fs::rename(earlier, path);
  else if (error)
    (void)fs::remove(path);
  return error;
}

} // namespace anf
