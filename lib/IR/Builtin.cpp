#include "anf/IR/Builtin.h"

#include <array>

namespace anf {

namespace {
struct Spelling {
  Builtin builtin;
  llvm::StringLiteral name;
};
} // namespace

// The first spelling of each is the one to write.
static constexpr auto Spellings = std::to_array<Spelling>({
    {Builtin::Partial, "Partial"},
    {Builtin::Partial, "PartialFusion"},
    {Builtin::Switch, "Switch"},
    {Builtin::Switch, "switch"},
    {Builtin::SwitchLayer, "switch_layer"},
    {Builtin::SwitchLayer, "SwitchLayer"},
    {Builtin::MakeTuple, "MakeTuple"},
    {Builtin::MakeTuple, "make_tuple"},
    {Builtin::MakeTuple, "RealMakeTuple"},
    {Builtin::MakeList, "make_list"},
    {Builtin::MakeList, "MakeList"},
    {Builtin::TupleGetItem, "TupleGetItem"},
    {Builtin::TupleGetItem, "tuple_getitem"},
    {Builtin::TupleGetItem, "RealTupleGetItem"},
    {Builtin::ListGetItem, "list_getitem"},
    {Builtin::ListGetItem, "ListGetItem"},
    {Builtin::Depend, "Depend"},
    {Builtin::Load, "Load"},
    {Builtin::UpdateState, "UpdateState"},
    {Builtin::Call, "call"},
});

StringRef stripSignaturePrefix(StringRef opName) {
  if (!opName.consume_front("S-Prim-"))
    opName.consume_front("S_Prim_");
  return opName;
}

Builtin classifyBuiltin(StringRef opName) {
  opName = stripSignaturePrefix(opName);
  for (const Spelling &spelling : Spellings)
    if (spelling.name == opName)
      return spelling.builtin;
  return Builtin::None;
}

StringRef builtinName(Builtin builtin) {
  for (const Spelling &spelling : Spellings)
    if (spelling.builtin == builtin)
      return spelling.name;
  llvm_unreachable("Builtin::None has no name");
}

} // namespace anf
