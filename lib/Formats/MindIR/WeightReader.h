// Reads weights, wherever their data is. The data is mapped, and never read here.
#ifndef ANF_LIB_FORMATS_MINDIR_WEIGHTREADER_H
#define ANF_LIB_FORMATS_MINDIR_WEIGHTREADER_H

#include "Schema.h"
#include "anf/Support/MappedFile.h"

#include "llvm/ADT/StringMap.h"

namespace anf::mindir {

using SharedBuffer = std::shared_ptr<const llvm::MemoryBuffer>;

/// A TensorProto or a MapTensorProto, and the file that it is in.
struct WeightMessage {
  StringRef bytes;
  SharedBuffer file;
  bool isMap = false;
};

class WeightReader {
public:
  WeightReader(Module &module, SharedBuffer model) : TheModule(module), Model(std::move(model)) {}

  /// Up to MindSpore 1.5, a split `N_graph.mindir` leaves its weights to the files in
  /// `N_variables`. Finds none for any other model.
  Error findOldSplitWeights(std::vector<WeightMessage> &weights);
  /// In that layout, a lost data file shows only as an undefined name.
  Error withOldSplitHint(Error error) const;
  Expected<Weight *> read(const WeightMessage &message);
  /// For any walk over the weights, which would otherwise leave a part of each resident.
  void passed(StringRef message) { Pages.passed(message); }

private:
  Expected<SharedBuffer> open(StringRef location);
  Expected<Tensor> externalData(const TensorProto::ExternalDataProto &place, const Tensor &like);

  Module &TheModule;
  SharedBuffer Model;
  llvm::StringMap<SharedBuffer> DataFiles;
  PageTrail Pages;
  std::string OldSplitFolder;
};

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_WEIGHTREADER_H
