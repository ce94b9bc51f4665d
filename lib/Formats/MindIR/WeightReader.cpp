#include "WeightReader.h"

#include "anf/Support/Escape.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace anf::mindir {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static Error dataFileError(StringRef location, const Twine &cause) {
  return makeError("data file " + quote(location) + ": " + cause);
}

/// As in MindSpore, data files are beside the model itself, and not beside a link to it.
static std::string realPathOf(const llvm::MemoryBuffer &file) {
  llvm::SmallString<256> resolved;
  StringRef name = file.getBufferIdentifier();
  return std::string(fs::real_path(name, resolved) ? name : resolved.str());
}

static std::string folderOf(const llvm::MemoryBuffer &file) {
  std::string folder = path::parent_path(realPathOf(file)).str();
  return folder.empty() ? "." : folder;
}

Expected<SharedBuffer> WeightReader::open(StringRef location) {
  SharedBuffer &file = DataFiles[location];
  if (file)
    return file;
  // A model must not be able to pull other files into our output.
  auto outside = [&] { return dataFileError(location, "it is outside the model's folder"); };
  if (path::is_absolute(location) || location.contains('\0') ||
      std::find(path::begin(location), path::end(location), "..") != path::end(location))
    return outside();
  llvm::SmallString<256> folder, resolved;
  std::error_code error = fs::real_path(folderOf(*Model), folder);
  if (!error)
    error = fs::real_path(folder + "/" + location, resolved);
  if (error)
    return dataFileError(location, error.message());
  if (folder != "/" && !startsWith(resolved.str(), (folder + "/").str()))
    return outside();
  if (!fs::is_regular_file(resolved))
    return dataFileError(location, "it is not a regular file");

  auto mapped = mapFile(resolved);
  if (!mapped)
    return dataFileError(location, mapped.getError().message());
  file = std::move(*mapped);
  TheModule.keepAlive(file);
  return file;
}

/// What MindSpore's loader reads there: the files at any depth, less hidden ones such as
/// `.DS_Store`. They are relative to `folder`, which ends in a slash.
static std::vector<std::string> filesUnder(const std::string &folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error, /*follow_symlinks=*/false), end;
       !error && entry != end; entry.increment(error)) {
    if (startsWith(path::filename(entry->path()), "."))
      entry.no_push();
    else if (!fs::is_directory(entry->path()))
      names.push_back(entry->path().substr(folder.size()));
  }
  llvm::sort(names, [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  return names;
}

Error WeightReader::findOldSplitWeights(std::vector<WeightMessage> &weights) {
  std::string model = realPathOf(*Model);
  StringRef stem = path::filename(model);
  if (!stem.consume_back("_graph.mindir"))
    return Error::success();
  std::string variables = (stem + "_variables/").str();
  OldSplitFolder = variables;

  for (const std::string &name : filesUnder(folderOf(*Model) + "/" + variables)) {
    ANF_TRY(file, open(variables + name));
    if (file->getBufferSize() > LargestMessage)
      return dataFileError(variables + name, "it is larger than protobuf's limit of 2 GiB");
    FieldReader field(file->getBuffer());
    while (field.next()) {
      if (field.tag() == bytesTag(GraphProto::kParameterFieldNumber))
        weights.push_back({field.bytes(), file});
      passed(field.whole());
    }
    if (field.damage())
      return dataFileError(variables + name, "it is damaged or cut short");
  }
  return Error::success();
}

Error WeightReader::withOldSplitHint(Error error) const {
  if (!error || OldSplitFolder.empty())
    return error;
  return makeError(llvm::toString(std::move(error)) + "; weights were looked for in " +
                   quote(OldSplitFolder));
}

Expected<Tensor> WeightReader::externalData(const TensorProto::ExternalDataProto &place,
                                            const Tensor &like) {
  ANF_TRY(file, open(place.location()));
  StringRef bytes = file->getBuffer();
  auto size = static_cast<int64_t>(bytes.size());
  if (place.offset() < 0 || place.length() < 0 || place.offset() > size ||
      place.length() > size - place.offset())
    return dataFileError(place.location(), "it has " + Twine(size) + " bytes, but the weight is " +
                                               Twine(place.length()) + " bytes at offset " +
                                               Twine(place.offset()));
  char order = TheModule.info().littleEndian.value_or(true) ? 1 : 0;
  if (bytes.empty() || bytes.front() != order)
    return dataFileError(place.location(), "its header does not give the model's byte order");
  return Tensor(like.dtype(), like.shape(), bytes.substr(place.offset(), place.length()), file);
}

Expected<Weight *> WeightReader::read(const WeightMessage &message) {
  int nameField =
      message.isMap ? int{MapTensorProto::kNameFieldNumber} : int{TensorProto::kNameFieldNumber};
  StringRef name;
  std::optional<StringRef> rawData;
  FieldRun rest;
  FieldReader field(message.bytes);
  while (field.next()) {
    if (field.tag() == bytesTag(nameField))
      name = field.bytes();
    else if (!message.isMap && field.tag() == bytesTag(TensorProto::kRawDataFieldNumber))
      rawData = field.bytes();
    else
      rest.add(field.whole());
  }
  TensorProto tensor;
  auto fail = [&](const Twine &cause) { return makeError("weight " + quote(name) + ": " + cause); };
  MapTensorProto map;
  if (field.damage() || !(message.isMap ? parse(map, rest.bytes()) : parse(tensor, rest.bytes())))
    return fail("it is damaged");
  if (name.empty())
    return makeError("a weight has no name");
  // Each use of a view would bring back the pages of data around it.
  name = TheModule.save(name);
  passed(message.bytes);

  Weight::Definition definition;
  if (message.isMap) {
    definition.storage = Weight::Storage::Map;
    definition.extra = rest.isCopy() ? TheModule.save(rest.bytes()) : rest.bytes();
    return TheModule.createWeight(name, std::move(definition));
  }

  std::optional<DType> dtype = dtypeFromWire(tensor.data_type());
  if (!dtype)
    return fail("its element type, " + Twine(tensor.data_type()) + ", is unknown");
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  definition.data = Tensor(*dtype, shape, rawData.value_or(StringRef()), message.file);
  if (message.file != Model)
    definition.storage = Weight::Storage::External;
  if (!rawData && tensor.has_external_data()) {
    Expected<Tensor> data = externalData(tensor.external_data(), definition.data);
    if (!data)
      return fail(llvm::toString(data.takeError()));
    definition.data = std::move(*data);
    definition.storage = Weight::Storage::External;
  } else if (!rawData) {
    definition.storage = Weight::Storage::Absent;
  }
  if (tensor.has_ref_key())
    definition.refKey = TheModule.save(tensor.ref_key());
  if (tensor.has_compression_type())
    definition.compression = tensor.compression_type();

  tensor.clear_dims();
  tensor.clear_data_type();
  tensor.clear_external_data();
  tensor.clear_ref_key();
  tensor.clear_compression_type();
  definition.extra = TheModule.save(tensor.SerializePartialAsString());
  return TheModule.createWeight(name, std::move(definition));
}

} // namespace anf::mindir
