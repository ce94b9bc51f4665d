// The errors that a pass may give on a valid model. Any other is a fault.
#include "Properties.h"

namespace anf::property {

namespace {

struct Refusal {
  StringRef pass;
  /// A part of the message.
  StringRef reason;
  /// If not, the generator makes nothing that deserves it.
  bool appliesToGenerated = true;
};

} // namespace

bool isKnownRefusal(StringRef pass, StringRef message, bool isGenerated) {
  // No built-in lowering refuses anything.
  static constexpr Refusal refusals[] = {
      {"grad", "stores a value on the differentiated path"},
      {"grad", "the model's output holds no floats"},
      {"grad", "the model has no float "},
      {"grad", "there is no gradient rule for", false},
      {"grad", "is not known", false},
  };
  return llvm::any_of(refusals, [&](const Refusal &refusal) {
    return refusal.pass == pass && message.contains(refusal.reason) &&
           (refusal.appliesToGenerated || !isGenerated);
  });
}

} // namespace anf::property
