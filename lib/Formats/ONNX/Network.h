// An ONNX model in memory.
#ifndef ANF_LIB_FORMATS_ONNX_NETWORK_H
#define ANF_LIB_FORMATS_ONNX_NETWORK_H

#include "Structured.h"

#include "llvm/ADT/StringMap.h"

#include <deque>
#include <map>
#include <variant>

namespace anf::onnx {

struct Step;

/// One of ONNX's values.
struct Wire {
  bool isConstant() const { return data && !isWeight; }

  DType dtype;
  Shape shape = {UnknownRank};
  Step *producer = nullptr;
  /// Of an initializer.
  std::optional<Tensor> data;
  /// Unless this is empty, the data is transposed as it is written, so that one copy is held at
  /// a time.
  Shape permutation;
  /// It keeps its name and its layout.
  bool isWeight = false;
  bool isLive = false;
  /// A hint, until the file is written.
  std::string name;
};

struct Setting {
  template <typename T> Setting(StringRef name, const T &given) : name(name) {
    if constexpr (std::is_integral_v<T>)
      value = static_cast<int64_t>(given);
    else if constexpr (std::is_floating_point_v<T>)
      value = static_cast<float>(given);
    else if constexpr (std::is_convertible_v<T, StringRef>)
      value = StringRef(given).str();
    else
      value = given;
  }

  std::string name;
  std::variant<int64_t, float, std::string, Shape, std::vector<float>> value;
};

/// One of ONNX's graphs.
struct Block {
  Block *parent = nullptr;
  std::vector<Wire *> inputs, outputs;
  std::vector<Step *> steps;
  /// By all that decides their results.
  llvm::StringMap<Step *> known;
};

/// One of ONNX's nodes.
struct Step {
  std::string type, domain;
  /// Null is an input that is left out.
  SmallVector<Wire *, 3> inputs;
  SmallVector<Wire *, 1> outputs;
  std::vector<Setting> settings;
  /// The arms of an If, or the body of a Loop.
  SmallVector<Block *, 2> blocks;
  StringRef scope;
  const Block *home = nullptr;
  /// It needs only constants and shapes, so a runtime may compute it as it loads the model.
  bool isFixed = false;
};

struct Network {
  Block &main() { return blocks.front(); }

  int64_t opset;
  std::map<std::string, int64_t> domains = {};
  std::deque<Wire> wires = {};
  std::deque<Step> steps = {};
  std::deque<Block> blocks{1};
};

/// ONNX's number for the element type.
int64_t codeOf(DType dtype);

/// Drops all that the outputs do not need, down to the outputs of Ifs and what Loops carry.
void prune(Network &network);

Error writeNetwork(Network &network, StringRef path, WeightPlacement weights);

} // namespace anf::onnx

#endif // ANF_LIB_FORMATS_ONNX_NETWORK_H
