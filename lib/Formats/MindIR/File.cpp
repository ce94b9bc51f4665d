#include "anf/Formats/MindIR/File.h"

#include "anf/Formats/MindIR/Writer.h"
#include "anf/Support/MappedFile.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/SignalBlock.h"
#include "anf/Support/Tool.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include "Formats/DataFile.h"
#include <filesystem>

namespace anf {

namespace fs = llvm::sys::fs;

namespace {

/// Where the data file of a model goes.
struct DataPaths {
  explicit DataPaths(StringRef model);

  /// Relative to the model's folder.
  std::string location;
  std::string folder;
  std::string file;
};

} // namespace

static constexpr StringRef SplitSuffix = "_graph.mindir";

DataPaths::DataPaths(StringRef model) {
  // Only `N_graph.mindir` gets MindSpore's `N_variables`, or `N.mindir` would overwrite its data.
  model.consume_back(SplitSuffix);
  folder = (model + "_variables").str();
  file = folder + "/data_0";
  location = (llvm::sys::path::filename(folder) + "/data_0").str();
}

static bool hasWeightsIn(const Module &module, Weight::Storage storage) {
  return llvm::any_of(module.weights(), [&](const Weight *weight) {
    return weight->definition().storage == storage;
  });
}

/// LLVM's default would keep out other users, who may read the model's file.
static Error createFolder(const std::string &folder) {
  if (std::error_code error = fs::create_directory(folder, /*IgnoreExisting=*/true, fs::all_all))
    return makeError("cannot create " + folder + ": " + error.message());
  return Error::success();
}

static Error commitInFolder(OutputFile &data, OutputFile &model, const DataPaths &paths) {
  ANF_CHECK(data.close());
  ANF_CHECK(model.close());
  SignalBlock untilDone;
  bool folderIsNew = !fs::exists(paths.folder);
  ANF_CHECK(createFolder(paths.folder));
  Error error = commitTogether(data, model);
  if (error && folderIsNew)
    (void)fs::remove(paths.folder);
  return error;
}

static Error writeSplit(const Module &module, OutputFile &model, bool movesAll) {
  DataPaths paths(model.destination());
  ANF_CHECK(checkDataFile(paths.file, model));
  if (fs::is_symlink_file(paths.folder))
    return makeError("cannot write " + paths.file +
                     ": it is reached through a link; give the output another name");
  // A new folder is made last, since nothing would remove it after an interrupt.
  std::string staging =
      fs::exists(paths.folder) ? paths.folder : llvm::sys::path::parent_path(paths.folder).str();
  ANF_TRY(data, OutputFile::open(paths.file, staging.empty() ? "." : staging));
  WeightStream modelStream(model), dataStream(*data);
  ExternalDataSink sink{paths.location, dataStream, movesAll};
  ANF_CHECK(writeMindIR(module, modelStream, &sink));
  return commitInFolder(*data, model, paths);
}

/// MindSpore takes such a model for a split export of 1.5. It insists on the folder, and reads
/// every file there as weights.
static Error commitBesideEmptyFolder(OutputFile &model) {
  std::string folder = DataPaths(model.destination()).folder;
  ANF_CHECK(model.close());
  std::error_code unknown;
  if (fs::is_directory(folder) && std::filesystem::is_empty(folder, unknown))
    return model.commit();
  if (fs::exists(folder))
    return makeError("a model without weights cannot be named " + model.destination() + " beside " +
                     folder + "; give the output another name");
  SignalBlock untilDone;
  ANF_CHECK(createFolder(folder));
  if (Error error = model.commit()) {
    (void)fs::remove(folder);
    return error;
  }
  reportNote("MindSpore loads " + model.destination() +
             ", which has no weights, only beside the empty folder " + folder);
  return Error::success();
}

static Error writeWhole(const Module &module, OutputFile &model) {
  WeightStream stream(model);
  ANF_CHECK(writeMindIR(module, stream));
  bool hasTensors = llvm::any_of(module.weights(), [](const Weight *weight) {
    return weight->definition().storage != Weight::Storage::Map;
  });
  if (!hasTensors && endsWith(model.destination(), SplitSuffix))
    return commitBesideEmptyFolder(model);
  return model.commit();
}

Error writeMindIRFile(const Module &module, StringRef path, WeightPlacement placement) {
  ANF_TRY(opened, OutputFile::open(path));
  OutputFile &file = *opened;
  if (file.stream().is_displayed())
    return makeError("MindIR is binary, and is not written to a terminal; give -o FILE");
  bool canSplit = !file.destination().empty();
  if (placement == WeightPlacement::External && !canSplit)
    return makeError("weights can be external only beside a regular file; give -o FILE");

  bool hasInline = hasWeightsIn(module, Weight::Storage::Inline);
  bool movesAll = placement == WeightPlacement::External && hasInline;
  bool splits = movesAll || (placement != WeightPlacement::Inline && canSplit &&
                             hasWeightsIn(module, Weight::Storage::External));
  Error error = splits ? writeSplit(module, file, movesAll) : writeWhole(module, file);
  if (!error.isA<ModelTooLarge>() || placement != WeightPlacement::Keep)
    return error;
  if (!canSplit)
    return makeError(llvm::toString(std::move(error)) +
                     "; only a regular file can have its weights beside it");
  if (!hasInline)
    return error;

  llvm::consumeError(std::move(error));
  ANF_CHECK(writeSplit(module, file, /*movesAll=*/true));
  reportNote("one file cannot hold more than 2 GiB, so the weights are in " +
             DataPaths(file.destination()).file);
  return Error::success();
}

} // namespace anf
