// Writes a MindIR model with its data file (docs/big-models.md).
#ifndef ANF_FORMATS_MINDIR_FILE_H
#define ANF_FORMATS_MINDIR_FILE_H

#include "anf/IR/Module.h"

namespace anf {

enum class WeightPlacement : uint8_t {
  /// Each weight goes where its `storage` says. But all go to the data file if the model's file
  /// would pass 2 GiB, and none if the output is a pipe or a device.
  Keep,
  Inline,
  External,
};

/// Writes a valid model, and any data file beside it, all or nothing. `-` is standard output.
/// A note on standard error says when weights are moved out unasked.
Error writeMindIRFile(const Module &module, StringRef path,
                      WeightPlacement placement = WeightPlacement::Keep);

} // namespace anf

#endif // ANF_FORMATS_MINDIR_FILE_H
