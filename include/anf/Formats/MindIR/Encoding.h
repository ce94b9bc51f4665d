// MindIR's spelling of types, literals and attributes. Passes need none of this: it is for
// formats that must carry a file's exact bytes, as the text form does.
#ifndef ANF_FORMATS_MINDIR_ENCODING_H
#define ANF_FORMATS_MINDIR_ENCODING_H

#include "anf/IR/Module.h"

namespace anf::mindir {

/// Files may mix the two, attribute by attribute.
enum class Spelling : uint8_t {
  /// In `ref_attr_name`, as up to MindSpore 1.6.
  Legacy,
  /// By `type`, as from 1.7.
  Typed,
  /// As Typed, but sequence types lack `seq_info`, as up to 2.0.0-alpha.
  EarlyTyped,
};

/// The spelling of whatever a module gains.
Spelling defaultSpelling(const ModelInfo &info);

/// The two places that record a type. This is the `form` of a type's record.
enum class TypeSlot : uint8_t {
  /// An AttributeProto of a node.
  Node,
  /// The fields of a graph's input or output, less its name.
  Interface,
};

/// What the writer emits for a record that has no bytes. A value that the Legacy spelling cannot
/// hold is spelled Typed. A type that MindIR cannot hold gives no bytes.
std::string encodeType(const Type &type, TypeSlot slot, Spelling spelling);
/// An AttributeProto. A constant's is named `value`.
std::string encodeAttribute(StringRef name, const Literal &value, Spelling spelling);

/// These check the bytes and copy them into the module, which writes them back unchanged.
Expected<const TypeRecord *> importType(Module &module, StringRef bytes, TypeSlot slot);
Expected<const LiteralRecord *> importLiteral(Module &module, StringRef bytes);
Expected<Attribute> importAttribute(Module &module, StringRef bytes);

/// Whether a reader would take the name, in that place, for the name of an operator.
bool canSpellOperator(StringRef opName, Primitive::Placement placement);

/// The messages that have `extra` fields in the IR.
enum class Message : uint8_t { Model, Graph, Node, Constant, Weight, MapWeight, Primitive };
/// Checks that `bytes` are well-formed fields of `message`, and none that the IR models.
Error checkExtra(StringRef bytes, Message message);

} // namespace anf::mindir

#endif // ANF_FORMATS_MINDIR_ENCODING_H
