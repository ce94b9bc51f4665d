// Writes MindIR, in the dialect that the module was read in.
#ifndef ANF_FORMATS_MINDIR_WRITER_H
#define ANF_FORMATS_MINDIR_WRITER_H

#include "anf/IR/Module.h"

namespace anf {

/// Where the data of External weights goes.
struct ExternalDataSink {
  /// The path to record in the model, relative to the model's folder.
  std::string location;
  raw_ostream &stream;
  /// Whether the data of Inline weights goes there too.
  bool takesAll = false;
};

/// A model would pass protobuf's limit of 2 GiB. Nothing has been written.
class ModelTooLarge final : public llvm::ErrorInfo<ModelTooLarge, llvm::StringError> {
public:
  explicit ModelTooLarge(const Twine &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static char ID;
};

/// Writes a valid module. Without a sink, External weights are written into the model itself. The
/// error is a ModelTooLarge.
Error writeMindIR(const Module &module, raw_ostream &stream,
                  const ExternalDataSink *externalData = nullptr);

/// A copy of a valid module, with the same names. Weights share their data.
Expected<std::unique_ptr<Module>> copyModule(const Module &module);

} // namespace anf

#endif // ANF_FORMATS_MINDIR_WRITER_H
