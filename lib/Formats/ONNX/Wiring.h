// Adds steps to a network. It computes each value once, folds what it can of constants, and picks
// element types that onnxruntime has kernels for.
#ifndef ANF_LIB_FORMATS_ONNX_WIRING_H
#define ANF_LIB_FORMATS_ONNX_WIRING_H

#include "Network.h"

#include "anf/Ops/Shapes.h"

#include <set>
#include <unordered_map>

namespace anf::onnx {

using ops::Dims;

class Wiring {
public:
  explicit Wiring(Network &network) : Net(network), Where(&network.main()) {}

  int64_t opset() const { return Net.opset; }
  void needOpset(int64_t least) const;
  Network &network() const { return Net; }
  Block *&block() { return Where; }
  void setScope(StringRef scope) { Scope = scope; }
  void warn(const Twine &warning) { Warnings.insert(warning.str()); }
  const std::set<std::string> &warnings() const { return Warnings; }

  Wire *wire(DType dtype, Dims shape = UnknownRank);
  Wire *constant(const Tensor &tensor);
  /// Of rank 1.
  Wire *integers(Dims values);
  // Of rank 0.
  Wire *integer(int64_t value);
  Wire *number(double value, const Wire *like);

  /// Exactly this step, unless there is one like it.
  Step &step(StringRef type, ArrayRef<Wire *> inputs, ArrayRef<Setting> settings,
             ArrayRef<DType> outputs);
  /// A step of its own, as yet without outputs.
  Step &newStep(StringRef type, ArrayRef<Wire *> inputs);
  Wire *addOutput(Step &step, DType dtype, Dims shape = UnknownRank);
  /// Unless a type is given for an output, it is that of the data.
  SmallVector<Wire *> several(StringRef type, ArrayRef<Wire *> inputs, ArrayRef<Setting> settings,
                              ArrayRef<std::optional<DType>> outputs);
  Wire *op(StringRef type, ArrayRef<Wire *> inputs, ArrayRef<Setting> settings = {});

  Wire *cast(Wire *x, DType dtype);
  /// A 0 means 0.
  Wire *reshape(Wire *x, Wire *sizes);
  Wire *reshape(Wire *x, Dims sizes) { return reshape(x, integers(sizes)); }
  Wire *transpose(Wire *x, Dims permutation);
  Wire *unsqueeze(Wire *x, Dims axes);
  Wire *squeeze(Wire *x, Dims axes);
  Wire *concat(ArrayRef<Wire *> parts, int64_t axis = 0);
  Wire *slice(Wire *x, int64_t axis, int64_t begin, int64_t end, int64_t stride = 1);
  Wire *gather(Wire *x, Wire *indices, int64_t axis);
  /// No axes means all of them.
  Wire *reduce(StringRef type, Wire *x, Dims axes, bool keepsDims);
  /// The sizes of the axes from `first` up to `end`.
  Wire *shapeOf(Wire *x, int64_t first = 0, int64_t end = INT64_MAX);
  Wire *filled(Wire *value, Wire *sizes) { return op("Expand", {value, sizes}); }

  /// The elements of a small constant.
  static std::optional<Shape> integersIn(const Wire *wire);
  /// The step that gives the wire, if it is of this type.
  static Step *madeBy(const Wire *wire, StringRef type) {
    return wire->producer && wire->producer->type == type ? wire->producer : nullptr;
  }

private:
  DType workingType(StringRef type, DType dtype);
  Wire *loadableDivisor(Wire *divisor);

  Network &Net;
  Block *Where;
  StringRef Scope;
  std::unordered_map<Literal, Wire *> Constants;
  std::map<std::pair<Wire *, Shape>, Wire *> Transposed;
  std::set<std::string> Warnings;
};

} // namespace anf::onnx

#endif // ANF_LIB_FORMATS_ONNX_WIRING_H
