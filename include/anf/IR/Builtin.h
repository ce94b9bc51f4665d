// The operators that give a program its structure. Every other operator is known only to Ops.
#ifndef ANF_IR_BUILTIN_H
#define ANF_IR_BUILTIN_H

#include "anf/Support/LLVM.h"

namespace anf {

enum class Builtin : uint8_t {
  None,
  Partial,
  Switch,
  SwitchLayer,
  MakeTuple,
  MakeList,
  TupleGetItem,
  ListGetItem,
  Depend,
  Load,
  UpdateState,
  /// The lowered form `call(f, args...)`, which MindSpore cannot run.
  Call,
};

/// Recognises every spelling of every release, with or without an `S-Prim-` prefix.
Builtin classifyBuiltin(StringRef opName);
/// The spelling to write.
StringRef builtinName(Builtin builtin);
/// The name without the `S-Prim-` or `S_Prim_` that marks an unspecialised operator.
StringRef stripSignaturePrefix(StringRef opName);

} // namespace anf

#endif // ANF_IR_BUILTIN_H
