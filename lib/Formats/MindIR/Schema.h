// What the reader, the writer and the codecs share of the generated classes.
#ifndef ANF_LIB_FORMATS_MINDIR_SCHEMA_H
#define ANF_LIB_FORMATS_MINDIR_SCHEMA_H

#include "MindIR.pb.h"
#include "Wire.h"
#include "anf/Formats/MindIR/Encoding.h"

namespace anf::mindir {

using proto::AttributeProto;
using proto::GraphProto;
using proto::MapTensorProto;
using proto::ModelProto;
using proto::NodeProto;
using proto::PrimitiveProto;
using proto::TensorProto;
using proto::ValueInfoProto;

/// What `op_type` starts with when it names the callee, and what it is for a constant.
inline constexpr llvm::StringLiteral ReferencePrefix = "REF::";
inline constexpr llvm::StringLiteral ConstantOpType = "Constant";

/// A data file starts with a header of this size, and pads each tensor to a multiple of it.
inline constexpr uint64_t DataAlignment = 64;

/// Protobuf lets a file's messages nest 100 deep. This is what that leaves below one of them.
template <typename Proto> inline constexpr int LevelsBelow = 98;
template <> inline constexpr int LevelsBelow<ModelProto> = 100;
template <> inline constexpr int LevelsBelow<AttributeProto> = 97;

bool parse(google::protobuf::MessageLite &message, StringRef bytes, int levelsBelow);
/// Does not insist on required fields, which matter only to MindSpore.
template <typename Proto> bool parse(Proto &message, StringRef bytes) {
  return parse(message, bytes, LevelsBelow<Proto>);
}
/// Whether the fields, taken for messages wherever they can be, nest more than `levels` deep.
bool nestsDeeperThan(StringRef message, int levels);

std::optional<DType> dtypeFromWire(int number);
int dtypeToWire(DType dtype);

/// An attribute list is a run of AttributeProto fields of any one number. A type is as its
/// TypeSlot says, and a literal is one AttributeProto.
const Decoder &decoder(const ModelInfo &info);
/// Tensors whose bytes are in the other order are Opaque.
Literal decodeLiteral(AttributeProto attribute, bool isBigEndian);
inline bool isBigEndian(const ModelInfo &info) { return !info.littleEndian.value_or(true); }

/// Fails if the data of a tensor in the attribute does not fit its shape. The verifier looks only
/// at constants, so that attributes can stay undecoded.
Error checkTensors(const AttributeProto &attribute);

/// Whether a node's attribute is its type.
bool isTypeAttribute(const AttributeProto &attribute);
bool holdsFunction(const AttributeProto &type);

/// An Opaque type's bytes are one of these, and then what that slot holds.
constexpr char opaqueMarker(TypeSlot slot) { return slot == TypeSlot::Node ? 'N' : 'I'; }

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_SCHEMA_H
