// What the reader, the writer and the codecs share of the generated classes.
#ifndef ANF_LIB_MINDIR_SCHEMA_H
#define ANF_LIB_MINDIR_SCHEMA_H

#include "MindIR.pb.h"
#include "Wire.h"
#include "anf/MindIR/Encoding.h"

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

/// Does not insist on required fields, which matter only to MindSpore.
inline bool parse(google::protobuf::MessageLite &message, StringRef bytes) {
  return message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

std::optional<DType> dtypeFromWire(int number);
int dtypeToWire(DType dtype);

/// An attribute list is a run of AttributeProto fields of any one number. A type is as its
/// TypeSlot says, and a literal is one AttributeProto.
const Decoder &decoder();
Literal decodeLiteral(AttributeProto attribute);

/// Whether a node's attribute is its type.
bool isTypeAttribute(const AttributeProto &attribute);
bool holdsFunction(const AttributeProto &type);

/// An Opaque type's bytes are one of these, and then what that slot holds.
constexpr char opaqueMarker(TypeSlot slot) { return slot == TypeSlot::Node ? 'N' : 'I'; }

} // namespace anf::mindir

#endif // ANF_LIB_MINDIR_SCHEMA_H
