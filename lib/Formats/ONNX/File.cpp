// Writes a network. The generated classes encode all but the data of the initializers, which goes
// from where it is to the file.
#include "Formats/DataFile.h"
#include "Formats/MindIR/Wire.h"
#include "Network.h"
#include "ONNX.pb.h"
#include "Ops/Indexing.h"

#include "anf/Ops/Shapes.h"
#include "anf/Support/MappedFile.h"
#include "anf/Support/Tool.h"
#include "anf/Version.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/Path.h"

namespace anf::onnx {

using schema::TensorProto;

int64_t codeOf(DType dtype) {
  static constexpr std::array codes = {
      TensorProto::BOOL,   TensorProto::INT8,    TensorProto::INT16,    TensorProto::INT32,
      TensorProto::INT64,  TensorProto::UINT8,   TensorProto::UINT16,   TensorProto::UINT32,
      TensorProto::UINT64, TensorProto::FLOAT16, TensorProto::BFLOAT16, TensorProto::FLOAT,
      TensorProto::DOUBLE};
  require(static_cast<size_t>(dtype) < codes.size(),
          "elements of type " + dtypeName(dtype) + " are not supported");
  return codes[static_cast<size_t>(dtype)];
}

namespace {

class Names {
public:
  std::string take(StringRef hint) {
    std::string base = llvm::json::isUTF8(hint) ? hint.str() : llvm::json::fixUTF8(hint),
                name = base;
    for (unsigned &count = Counts[base]; !Taken.insert(name).second;)
      name = base + "." + std::to_string(++count);
    return name;
  }

private:
  llvm::StringSet<> Taken;
  llvm::StringMap<unsigned> Counts;
};

struct Initializer {
  const Wire *wire;
  /// All of its field but the data.
  std::string header = {};
  /// In the data file, if it is there.
  std::optional<uint64_t> offset = std::nullopt;

  StringRef bytes() const { return wire->data->bytes(); }
};

class NetworkWriter {
public:
  explicit NetworkWriter(Network &network);

  /// Returns the size of the model's own file. With no location, it has all the data.
  uint64_t layOut(StringRef location);
  void write(OutputFile &model, OutputFile *data) const;

private:
  const std::string &nameOf(Wire *wire);
  void describe(Wire *wire, schema::ValueInfoProto &info, bool isOfModel, bool hasShape);
  void encode(const Step &step, schema::NodeProto &node);
  void encode(const Block &block, schema::GraphProto &graph, StringRef name);

  Names ValueNames, NodeNames;
  llvm::DenseSet<Wire *> Named;
  /// The model without its graph, and that without its initializers.
  std::string Head, Body;
  std::vector<Initializer> Initializers;
  uint64_t GraphSize = 0;
};

} // namespace

const std::string &NetworkWriter::nameOf(Wire *wire) {
  if (Named.insert(wire).second)
    wire->name = ValueNames.take(!wire->name.empty() ? wire->name
                                 : wire->producer    ? wire->producer->type
                                 : wire->data        ? "constant"
                                                     : "carried");
  return wire->name;
}

void NetworkWriter::describe(Wire *wire, schema::ValueInfoProto &info, bool isOfModel,
                             bool hasShape) {
  info.set_name(nameOf(wire));
  auto &tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int32_t>(codeOf(wire->dtype)));
  if (!hasShape || !ops::hasRank(wire->shape))
    return;
  auto &shape = *tensor.mutable_shape();
  for (int64_t size : wire->shape) {
    auto &dim = *shape.add_dim();
    if (size != UnknownDim)
      dim.set_dim_value(size);
    else if (isOfModel)
      dim.set_dim_param(wire->name + "_dim" + std::to_string(shape.dim_size() - 1));
  }
}

void NetworkWriter::encode(const Step &step, schema::NodeProto &node) {
  using schema::AttributeProto;
  node.set_op_type(step.type);
  node.set_name(NodeNames.take(step.scope.empty() ? StringRef(step.type) : step.scope));
  if (!step.domain.empty())
    node.set_domain(step.domain);
  for (Wire *input : step.inputs)
    node.add_input(input ? nameOf(input) : "");
  for (Wire *output : step.outputs)
    node.add_output(nameOf(output));
  auto add = [&](StringRef name, AttributeProto::AttributeType type) -> AttributeProto & {
    AttributeProto &attribute = *node.add_attribute();
    attribute.set_name(name.str());
    attribute.set_type(type);
    return attribute;
  };
  for (const auto &[name, value] : step.settings) {
    if (const auto *integer = std::get_if<int64_t>(&value))
      add(name, AttributeProto::INT).set_i(*integer);
    else if (const auto *real = std::get_if<float>(&value))
      add(name, AttributeProto::FLOAT).set_f(*real);
    else if (const auto *text = std::get_if<std::string>(&value))
      add(name, AttributeProto::STRING).set_s(*text);
    else if (const auto *integers = std::get_if<Shape>(&value))
      add(name, AttributeProto::INTS).mutable_ints()->Add(integers->begin(), integers->end());
    else if (const auto *reals = std::get_if<std::vector<float>>(&value))
      add(name, AttributeProto::FLOATS).mutable_floats()->Add(reals->begin(), reals->end());
  }
  for (size_t index = 0; index < step.blocks.size(); ++index) {
    StringRef name = step.blocks.size() == 1 ? "body" : index == 0 ? "then_branch" : "else_branch";
    encode(*step.blocks[index], *add(name, AttributeProto::GRAPH).mutable_g(), name);
  }
}

void NetworkWriter::encode(const Block &block, schema::GraphProto &graph, StringRef name) {
  graph.set_name(NodeNames.take(name));
  for (Wire *input : block.inputs)
    describe(input, *graph.add_input(), !block.parent, /*hasShape=*/true);
  for (const Step *step : block.steps)
    encode(*step, *graph.add_node());
  for (Wire *output : block.outputs)
    describe(output, *graph.add_output(), !block.parent, /*hasShape=*/!block.parent);
}

NetworkWriter::NetworkWriter(Network &network) {
  // These get the first pick of names.
  for (Wire *wire : network.main().inputs)
    nameOf(wire);
  for (Wire &wire : network.wires)
    if (wire.isLive && wire.isWeight)
      nameOf(&wire);
  for (Wire *wire : network.main().outputs)
    nameOf(wire);

  schema::GraphProto graph;
  encode(network.main(), graph, "main");
  Body = graph.SerializeAsString();
  for (Wire &wire : network.wires)
    if (wire.isLive && wire.data)
      Initializers.push_back({&wire});

  schema::ModelProto model;
  // The oldest version of the format that has the opset.
  model.set_ir_version(8 + (network.opset - OldestOpset) / 2);
  model.set_producer_name("anf-opt");
  model.set_producer_version(ANF_VERSION);
  network.domains[""] = network.opset;
  for (const auto &[domain, version] : network.domains) {
    auto &import = *model.add_opset_import();
    import.set_domain(domain);
    import.set_version(version);
  }
  Head = model.SerializeAsString();
}

static std::string fieldHeader(int number, uint64_t size) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::encodeULEB128(mindir::bytesTag(number), stream);
  llvm::encodeULEB128(size, stream);
  return stream.str();
}

uint64_t NetworkWriter::layOut(StringRef location) {
  // Shape inference reads small tensors, and only from the model's own file. A runtime can map
  // what starts on a page.
  constexpr uint64_t largestInline = 1024, page = 4096;
  uint64_t end = 0;
  GraphSize = Body.size();
  for (Initializer &initializer : Initializers) {
    const Wire &wire = *initializer.wire;
    uint64_t size = initializer.bytes().size();
    TensorProto tensor;
    tensor.set_name(wire.name);
    tensor.set_data_type(static_cast<int32_t>(codeOf(wire.dtype)));
    tensor.mutable_dims()->Add(wire.shape.begin(), wire.shape.end());
    if (!location.empty() && size > largestInline) {
      initializer.offset = llvm::alignTo(end, page);
      end = *initializer.offset + size;
      tensor.set_data_location(TensorProto::EXTERNAL);
      for (const auto &[key, value] : {std::pair("location", location.str()),
                                       {"offset", std::to_string(*initializer.offset)},
                                       {"length", std::to_string(size)}}) {
        auto &entry = *tensor.add_external_data();
        entry.set_key(key);
        entry.set_value(value);
      }
    }
    uint64_t follows = initializer.offset ? 0 : size;
    std::string fields =
        tensor.SerializeAsString() +
        (initializer.offset ? "" : fieldHeader(TensorProto::kRawDataFieldNumber, size));
    initializer.header =
        fieldHeader(schema::GraphProto::kInitializerFieldNumber, fields.size() + follows) + fields;
    GraphSize += initializer.header.size() + follows;
  }
  return Head.size() + fieldHeader(schema::ModelProto::kGraphFieldNumber, GraphSize).size() +
         GraphSize;
}

/// Transposes a few rows at a time, so that memory does not grow with the tensor.
static void writeTransposed(const Wire &wire, raw_ostream &stream) {
  const Tensor &data = *wire.data;
  constexpr int64_t bytesAtOnce = 16 << 20;
  int64_t numRows = wire.shape.front();
  int64_t step = std::max<int64_t>(bytesAtOnce / (std::ssize(data.bytes()) / numRows), 1);
  for (int64_t row = 0; row < numRows; row += step) {
    Tensor part =
        ops::sliceTensor(data, wire.permutation.front(), {row, std::min(step, numRows - row)});
    stream << ops::transposeTensor(part, wire.permutation).bytes();
  }
  releasePages(data.bytes());
}

void NetworkWriter::write(OutputFile &model, OutputFile *data) const {
  model.stream() << Head << fieldHeader(schema::ModelProto::kGraphFieldNumber, GraphSize) << Body;
  PageTrail trail;
  for (const Initializer &initializer : Initializers) {
    model.stream() << initializer.header;
    OutputFile &file = initializer.offset ? *data : model;
    if (initializer.offset)
      file.stream().write_zeros(*initializer.offset - file.stream().tell());
    if (!initializer.wire->permutation.empty())
      writeTransposed(*initializer.wire, file.stream());
    else
      WeightStream(file) << initializer.bytes();
    trail.passed(initializer.bytes());
  }
}

Error writeNetwork(Network &network, StringRef path, WeightPlacement weights) {
  ANF_TRY(model, OutputFile::open(path));
  if (model->stream().is_displayed())
    return makeError("ONNX is binary, and is not written to a terminal; give -o FILE");
  NetworkWriter writer(network);
  if (weights != WeightPlacement::External && writer.layOut({}) <= mindir::LargestMessage) {
    writer.write(*model, nullptr);
    return model->commit();
  }
  if (weights == WeightPlacement::Inline)
    return makeError("one file cannot hold more than 2 GiB, so the weights cannot be inline");
  if (model->destination().empty())
    return makeError("weights can be external only beside a regular file; give -o FILE");

  std::string dataPath = (model->destination() + ".data").str();
  ANF_CHECK(checkDataFile(dataPath, *model));
  if (writer.layOut(llvm::sys::path::filename(dataPath)) > mindir::LargestMessage)
    return makeError("the model has more than 2 GiB even without its weights");
  ANF_TRY(data, OutputFile::open(dataPath));
  writer.write(*model, data.get());
  ANF_CHECK(commitTogether(*data, *model));
  if (weights != WeightPlacement::External)
    reportNote("one file cannot hold more than 2 GiB, so the weights are in " + dataPath);
  return Error::success();
}

} // namespace anf::onnx
