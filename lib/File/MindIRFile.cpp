#include "MindIRFile.h"

#include "anf/File/OutputFile.h"
#include "anf/File/SignalBlock.h"
#include "anf/MindIR/Writer.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace anf {

namespace fs = llvm::sys::fs;

/// As MindSpore names it: `N_variables` for both `N.mindir` and `N_graph.mindir`.
static std::string dataFolderName(StringRef modelPath) {
  StringRef stem = llvm::sys::path::filename(modelPath);
  if (!stem.consume_back("_graph.mindir"))
    stem.consume_back(".mindir");
  return (stem + "_variables").str();
}

/// Renames both into place with no signal in between, which would leave a mismatched pair.
static Error commitTogether(OutputFile &data, OutputFile &model) {
  if (Error error = llvm::joinErrors(data.flush(), model.flush()))
    return error;
  SignalBlock block;
  if (Error error = data.commit())
    return error;
  return model.commit();
}

static Error writeSplit(const Module &module, StringRef path, OutputFile &model) {
  llvm::SmallString<256> folder = llvm::sys::path::parent_path(path);
  llvm::sys::path::append(folder, dataFolderName(path));
  bool folderIsNew = !fs::exists(folder);
  if (std::error_code error = fs::create_directory(folder))
    return makeError("cannot create " + folder + ": " + error.message());
  // This removes only an empty folder, so it does nothing after a success.
  auto tidy = llvm::make_scope_exit([&] { folderIsNew ? (void)fs::remove(folder) : void(); });

  Expected<std::unique_ptr<OutputFile>> data = OutputFile::open((folder + "/data_0").str());
  if (!data)
    return data.takeError();
  ExternalDataSink sink{dataFolderName(path) + "/data_0", (*data)->stream()};
  if (Error error = writeMindIR(module, model.stream(), &sink))
    return error;
  return commitTogether(**data, model);
}

Error writeMindIRFile(const Module &module, StringRef path) {
  Expected<std::unique_ptr<OutputFile>> file = OutputFile::open(path);
  if (!file)
    return file.takeError();
  if ((*file)->stream().is_displayed())
    return makeError("MindIR is binary, and is not written to a terminal; give -o FILE");
  bool hasExternal = llvm::any_of(module.weights(), [](const Weight *weight) {
    return weight->definition().storage == Weight::Storage::External;
  });
  if (hasExternal && (*file)->isRegularFile())
    return writeSplit(module, path, **file);
  if (Error error = writeMindIR(module, (*file)->stream()))
    return error;
  return (*file)->commit();
}

} // namespace anf
